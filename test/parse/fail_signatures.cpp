// A wrong signature is an error where it is written, even if nothing launches the kernel.
// RUN: %cxx -fsyntax-only %s -ferror-limit=0 -Xclang -verify -Xclang -verify-ignore-unexpected=note
#include <cxo/shared.hpp>

struct owner {
  owner(const owner &);
};
struct view {
  const int *data;
};
struct nested {
  view views[2];
};
struct alias {
  int &target;
};
struct huge {
  char bytes[32768];
};
struct nothing {
  int none[0];
};

[[cxo::kernel]] int result();        // expected-error {{returns 'int', but a kernel must return}}
[[cxo::kernel]] void dots(int, ...); // expected-error {{cannot take '...'}}
[[cxo::kernel]] int variable;        // expected-error {{[[cxo::kernel]] applies only to functions}}

struct widget {
  [[cxo::kernel]] void member(); // expected-error {{is a member function, so it must be static}}
  [[cxo::kernel]] static void fine(int *, cxo::slice<int>);
};

[[cxo::kernel]] void
parameters(const int &number, // expected-error {{'number' is a reference}}
           owner owned, // expected-error {{'owned' has type 'owner', which is not trivially copy}}
           nested deep, // expected-error {{'deep.views[0].data', of type 'const int *', carries a}}
           alias held,  // expected-error {{'held.target' is captured or held by reference}}
           int (*callback)(), // expected-error {{'callback' holds the address of a host function}}
           nothing empty,     // expected-error {{'empty' has type 'nothing', whose size is zero}}
           int &);            // expected-error {{'#7' is a reference}}

// expected-error@+1 {{cannot be passed to a kernel}}
[[cxo::kernel]] void shared(cxo::shared_array<int, 4> tile);
// expected-error@+1 {{take 32768 bytes, but a GPU takes at most 32744}}
[[cxo::kernel]] void large(huge);
// expected-error@+1 {{'WARP_SZ' is reserved in PTX}}
extern "C" [[cxo::kernel]] void WARP_SZ();
// expected-error@+1 {{takes 1 to 1024 threads}}
[[cxo::launch_bounds(2048), cxo::kernel]] void crowded();
// expected-error@+1 {{takes positive sizes whose product is at most 16}}
[[cxo::cluster_dims(4, 8), cxo::kernel]] void clustered();
