// RUN: %cxx -c %s -o %t -Xclang -verify
#include <cxo/device_variable.hpp>
#include <cxo/shared.hpp>

struct has_shared {
  cxo::shared_array<int, 4> tile;
};
struct has_global {
  cxo::device_global<int> count;
};

cxo::device_global<int> several[2]; // expected-error {{'several' is an array of device variables}}
has_global holder;                  // expected-error {{'holder' has a device variable as a member}}

[[cxo::kernel]] void misuse(int *out) {
  cxo::shared_array<int, 4> local;           // expected-error {{so 'local' must be static}}
  static cxo::shared_array<int, 4> zeroed{}; // expected-error {{cannot have an initialiser}}
  static has_shared wrapped;                 // expected-error {{has a member that lives in shared}}
  *out = local[0] + zeroed[0] + wrapped.tile[0];
}
