// What a launch has checked is used, and nothing else.
// RUN: %cxo inspect %s --arch sm_90 --unchecked-indexing | FileCheck %s
#include <cxo/cxo.hpp>

using input = cxo::slice<const int>;
using output = cxo::slice<int>;

// CHECK-LABEL: .entry {{.*}}reuses
// CHECK: ld.global.nc.b32
// CHECK-NOT: ld.global
[[cxo::kernel]] void reuses(input a, output c) {
  c[0] = a[0];
  c[2] = a[0];
}

// CHECK-LABEL: .entry {{.*}}aliases
// CHECK-NOT: .nc
// CHECK: st.global
// CHECK: ld.global.b32
[[cxo::kernel]] void aliases([[cxo::may_alias]] input a, [[cxo::may_alias]] output c) {
  c[0] = a[0] + 1;
  c[2] = a[0];
}

// CHECK-LABEL: .entry {{.*}}restricted
// CHECK: ld.global.nc.b32
[[cxo::kernel]] void restricted(const int *__restrict a, int *c) { c[0] = a[0]; }

// CHECK-LABEL: .entry {{.*}}restricted_and_told
// CHECK-NOT: .nc
// CHECK: st.global
[[cxo::kernel]] void restricted_and_told(const int *__restrict a, int *flag, int *c) {
  if (__atomic_load_n(flag, __ATOMIC_ACQUIRE))
    c[0] = a[0];
}

[[gnu::noinline]] void wait_for(int *flag) {
  while (!__atomic_load_n(flag, __ATOMIC_ACQUIRE)) {
  }
}

// CHECK-LABEL: .entry {{.*}}restricted_and_waiting
// CHECK-NOT: .nc
// CHECK: st.global
[[cxo::kernel]] void restricted_and_waiting(const int *__restrict a, int *flag, int *c) {
  wait_for(flag);
  c[0] = a[0];
}

// CHECK-LABEL: .entry {{.*}}raw_pointer
// CHECK-NOT: .nc
// CHECK: st.global
// CHECK: ld.global.b32
[[cxo::kernel]] void raw_pointer(input a, int *c) {
  c[0] = a[0] + 1;
  c[2] = a[0];
}

struct counter {
  mutable int count;
};

// Slices of const may overlap.
// CHECK-LABEL: .entry {{.*}}mutates
// CHECK-NOT: .nc
// CHECK: st.global
// CHECK: ld.global.b32
[[cxo::kernel]] void mutates(cxo::slice<const counter> a, cxo::slice<const counter> b, output c) {
  a[0].count = b[0].count + 1;
  c[0] = b[0].count;
}

// Another thread's write must be seen.
// CHECK-LABEL: .entry {{.*}}barrier
// CHECK: ld.global.nc.b32
// CHECK: st.global
// CHECK: bar.sync
// CHECK: ld.global.b32
[[cxo::kernel]] void barrier(input a, output c, output d) {
  c[0] = a[0];
  cxo::block::sync();
  d[0] = c[0];
}

// So must another kernel's.
// CHECK-LABEL: .entry {{.*}}acquires
// CHECK-NOT: .nc
[[cxo::kernel]] void acquires(input a, output flag, output c) {
  while (!__atomic_load_n(&flag[0], __ATOMIC_ACQUIRE)) {
  }
  c[0] = a[0];
}

// CHECK-LABEL: .entry exported$cxo(
// CHECK: ld.global.nc.b32
// CHECK-LABEL: .entry exported(
// CHECK-NOT: .nc
// CHECK: st.global
// CHECK: ld.global.b32
extern "C" [[cxo::kernel]] void exported(input a, output c) {
  c[0] = a[0] + 1;
  c[2] = a[0];
}
