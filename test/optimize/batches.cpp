// Loops that wait for memory take several steps at once.
// RUN: %cxo inspect %s --arch sm_90 | FileCheck %s
#include <cxo/cxo.hpp>

using input = cxo::slice<const float>;

// CHECK-LABEL: .entry {{.*}}strides
// CHECK-COUNT-8: ld.global.nc.b32
// CHECK-COUNT-8: add.rn.f32
[[cxo::kernel]] void strides(input a, cxo::slice<float> sums, std::size_t stride) {
  float sum = 0;
  for (std::size_t i = cxo::thread::id().x; i < a.size(); i += stride)
    sum += a[i];
  sums[cxo::thread::id().x] = sum;
}

// Four indices, one test, four values.
// CHECK-LABEL: .entry {{.*}}gathers
// CHECK-COUNT-4: ld.global.nc.b16
// CHECK: @%p{{[0-9]+}} bra
// CHECK-NOT: @%p
// CHECK-COUNT-4: ld.global.nc.b32
[[cxo::kernel]] void gathers(cxo::slice<const unsigned short> at, input a, cxo::slice<float> sums) {
  float sum = 0;
  for (std::size_t i = cxo::thread::id().x; i < at.size(); i += 32)
    sum += a[at[i]];
  sums[cxo::thread::id().x] = sum;
}

// Each step may load what the one before it stored.
// CHECK-LABEL: .entry {{.*}}in_place
// CHECK: ld.global.b32
// CHECK-NOT: ld.global.b32
// CHECK: st.global.b32
[[cxo::kernel]] void in_place(cxo::slice<float> a, std::size_t stride) {
  for (std::size_t i = cxo::thread::id().x; i < a.size(); i += stride)
    a[i] += 1;
}
