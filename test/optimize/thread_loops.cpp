// The CPU device vectorises its loop over threads, bounds checks and grid-stride loops included.
// RUN: %cxo pipeline %s --arch cpu --stage optimize | FileCheck %s
#include <cxo/cxo.hpp>

using input = cxo::slice<const float>;

// CHECK-LABEL: define {{.*}}guarded
// CHECK: fadd contract <4 x float>
[[cxo::kernel]] void guarded(input a, input b, cxo::disjoint_slice<float> c) {
  const auto i = cxo::thread::index_1d();
  if (float *out = c.get(i))
    *out = a[i] + b[i];
}

// CHECK-LABEL: define {{.*}}with_int
// CHECK: fsub contract <4 x float>
[[cxo::kernel]] void with_int(input a, cxo::slice<float> c, int n) {
  const int i = cxo::block::id().x * cxo::block::dim().x + cxo::thread::id().x;
  if (i > 0 && i < n)
    c[i] = a[i] - a[i - 1];
}

// CHECK-LABEL: define {{.*}}strided
// CHECK: fmul contract <4 x float>
[[cxo::kernel]] void strided(input a, input b, cxo::disjoint_slice<float> c) {
  for (auto i : cxo::thread::grid_stride(c.size()))
    c[i] = a[i] * b[i];
}

// CHECK-LABEL: define {{.*}}by_hand
// CHECK: fdiv contract <4 x float>
[[cxo::kernel]] void by_hand(const float *a, float *c, int n) {
  const int stride = cxo::grid::dim().x * cxo::block::dim().x;
  for (int i = cxo::block::id().x * cxo::block::dim().x + cxo::thread::id().x; i < n; i += stride)
    c[i] = 1 / a[i];
}

// The sums of all threads are taken side by side, and reach the total in one step.
// CHECK-LABEL: define {{.*}}carried
// CHECK-NOT: atomicrmw
// CHECK: fadd contract <4 x float>
// CHECK-NOT: atomicrmw
[[cxo::kernel]] void carried(input a, cxo::slice<float> total) {
  float sum = 0;
  for (auto i : cxo::thread::grid_stride(a.size()))
    sum += a[i];
  cxo::atomic_ref(total[0]).fetch_add(sum);
}

// A compare-and-swap that is only tried again is no wait, so the threads stay a loop.
// CHECK-LABEL: define {{.*}}retried
// CHECK: fcmp {{.*}} <4 x float>
[[cxo::kernel]] void retried(input a, cxo::slice<float> total) {
  float most = 0;
  for (auto i : cxo::thread::grid_stride(a.size()))
    most = a[i] > most ? a[i] : most;
  cxo::atomic_ref(total[0]).fetch_max(most);
}
