// RUN: %cxx -c %s -o %t -Xclang -verify -Xclang -verify-ignore-unexpected=note
#include <cxo/device_variable.hpp>
#include <cxo/shared.hpp>

cxo::shared_array<volatile char, 48 * 1024> most;
cxo::shared_array<volatile char, 1> more;

[[cxo::kernel]] void fits(int i) { most[i] = 1; }

// expected-error@+1 {{kernel 'overflows' has 49168 bytes of static shared memory}}
[[cxo::kernel]] void overflows(int i) { most[i] = more[0]; }

struct table {
  char bytes[40000];
};
cxo::device_constant<table> first, second;

[[cxo::kernel]] void reads_first(char *out) { *out = first->bytes[*out]; }

// expected-error@+1 {{with 'second', this file's kernels use 80000 bytes of constant memory}}
[[cxo::kernel]] void reads_second(char *out) { *out = second->bytes[*out]; }
