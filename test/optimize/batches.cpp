// Loops that wait for memory take several steps at once.
// RUN: %cxo inspect %s --arch sm_90 | FileCheck %s
// RUN: %cxx %s -o %t
// RUN: %run %t
#include <cxo/cxo.hpp>

#include <vector>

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

// CHECK-LABEL: .entry {{.*}}in_place
// CHECK-COUNT-8: ld.global.b32
// CHECK-COUNT-8: st.global.b32
[[cxo::kernel]] void in_place(cxo::slice<float> a, std::size_t stride) {
  for (std::size_t i = cxo::thread::id().x; i < a.size(); i += stride)
    a[i] += 1;
}

// Each step may load what the one before it stored.
// CHECK-LABEL: .entry {{.*}}carried{{.*}}$proved
// CHECK: ld.global.b32
// CHECK-NOT: ld.global.b32
// CHECK: st.global.b32
[[cxo::kernel]] void carried(cxo::slice<float> a, std::size_t n, std::size_t stride) {
  for (std::size_t i = cxo::thread::id().x; i < n; i += stride)
    a[i + 32] = a[i] + 1;
}

int main() {
  cxo::stream s;
  for (const unsigned n : {1, 200, 1000, 1025}) {
    auto ones = cxo::buffer<float>::zeroed(s, n), counts = cxo::buffer<float>::zeroed(s, n + 32);
    cxo::launch<in_place>(s, {.block = {32}}, ones, 32);
    cxo::launch<carried>(s, {.block = {32}}, counts, n, 32);
    if (ones.to_vector(s) != std::vector<float>(n, 1))
      return 1;
    unsigned place = 0;
    for (const float count : counts.to_vector(s))
      if (static_cast<unsigned>(count) != place++ / 32)
        return 1;
  }
}
