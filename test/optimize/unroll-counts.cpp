// A chain of arithmetic is unrolled by a divisor of its length, unless the user has a say.
// RUN: %cxo inspect %s --arch sm_90 | FileCheck %s
#include <cxo/cxo.hpp>

#include <cmath>

inline float step(float x) { return std::sqrt(x * x + 1) * (x + 2) * (x + 3); }

// CHECK-LABEL: .entry {{.*}}chain
// CHECK-COUNT-7: sqrt.rn.f32
// CHECK-NOT: sqrt.rn.f32
[[cxo::kernel]] void chain(float *x) {
  for (int k = 0; k < 7007; ++k)
    *x = step(*x);
}

// CHECK-LABEL: .entry {{.*}}hinted
// CHECK: sqrt.rn.f32
// CHECK-NOT: sqrt.rn.f32
[[cxo::kernel]] void hinted(float *x) {
#pragma nounroll
  for (int k = 0; k < 7007; ++k)
    *x = step(*x);
}

// Once its checks are gone, a loop over a local array is unrolled whole.
// CHECK-LABEL: .entry {{.*}}in_registers{{.*}}$proved
// CHECK-NOT: __local_depot
// CHECK: ret;
[[cxo::kernel]] void in_registers(cxo::slice<const float> a, cxo::slice<float> c, int n) {
  float sums[32] = {};
  for (int j = 0; j < n; ++j)
    for (int d = 0; d < 32; ++d)
      sums[d] = sums[d] * a[j] + a[j * 32 + d];
  for (int d = 0; d < 32; ++d)
    c[d] = sums[d] / a[0];
}
