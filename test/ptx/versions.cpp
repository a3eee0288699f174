// PTX asks for no newer a driver than it needs.
// RUN: %cxo inspect %s --arch sm_80,sm_90a | FileCheck %s
// RUN: %cxx -DLARGE --offload-arch=sm_80 -c %s -o %t && strings %t | FileCheck %s --check-prefix=LARGE

// CHECK: .version 7.8
// CHECK-NEXT: .target sm_80
// CHECK: .version 8.0
// CHECK-NEXT: .target sm_90a
[[cxo::kernel]] void small(int *out) { *out = 1; }

#ifdef LARGE
struct table {
  int values[2000];
};
// LARGE: .version 8.1
[[cxo::kernel]] void large(table given, int *out) { *out = given.values[*out]; }
#endif
