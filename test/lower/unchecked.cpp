// Opting out drops bounds checks and no other, in one kernel or in all.
// RUN: %cxo inspect %s --arch sm_90 | FileCheck %s --check-prefixes=CHECK,SOME
// RUN: %cxo inspect %s --arch sm_90 --unchecked-indexing | FileCheck %s --check-prefixes=CHECK,NONE
#include <cxo/cxo.hpp>

#include <cassert>

static int fetch(cxo::slice<const int> from, int i) { return from[i]; }

// CHECK-LABEL: .entry {{.*}}opts_out
// CHECK-NOT: __cxo_fault
[[cxo::kernel, cxo::unchecked_indexing]] void opts_out(cxo::slice<const int> a, int *out) {
  *out = fetch(a, a[0]);
}

// CHECK-LABEL: .entry {{.*}}one_access
// CHECK-NOT: __cxo_fault
[[cxo::kernel]] void one_access(cxo::slice<const int> a, int *out) { *out = a.unchecked(*out); }

// CHECK-LABEL: .entry {{.*}}shares_a_function
// SOME: __cxo_fault
// NONE-NOT: __cxo_fault
[[cxo::kernel]] void shares_a_function(cxo::slice<const int> a, int *out) { *out = fetch(a, *out); }

// CHECK-LABEL: .entry {{.*}}asserts
// CHECK: __cxo_fault
[[cxo::kernel, cxo::unchecked_indexing]] void asserts(int n) { assert(n > 0); }
