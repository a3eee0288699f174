// RUN: not %cxx -c %s -o %t.o 2>&1 | FileCheck %s --implicit-check-not=error:
#include <cxo/cxo.hpp>

using input = cxo::slice<const int>;

[[cxo::kernel, cxo::no_checks_in_loops]] void strict(input a, input b, int *out, int n) {
  for (int k = 0; k < n; ++k) {
    const int place = a[k];
    *out += b.unchecked(place + 1);
    // CHECK: :[[@LINE+2]]:{{.*}} error: a bounds check stays in this loop: its index depends on
    // CHECK: note: the kernel is marked {{..}}cxo::no_checks_in_loops{{..}}
    *out += b[place];
  }
}

[[cxo::kernel]] void lenient(input a, input b, int *out, int n) {
  for (int k = 0; k < n; ++k)
    *out += b[a[k]];
}
