// Only small kernels that sweep through memory get a limit of registers.
// RUN: %cxo inspect %s --arch sm_90 | FileCheck %s
#include <cxo/cxo.hpp>

using input = cxo::slice<const float>;

// CHECK-LABEL: .entry {{.*}}sweeps{{.*}}$proved
// CHECK: .maxnreg 64
[[cxo::kernel]] void sweeps(input a, cxo::slice<float> c, int n) {
  const int x = cxo::thread::id().x;
  for (int z = 1; z < n - 1; ++z) {
    const int i = z * n * n + x;
    c[i] = a[i] + a[i - n] + a[i + n] + a[i - n * n] + a[i + n * n];
  }
}

// CHECK-LABEL: .entry {{.*}}keeps_much
// CHECK-NOT: .maxnreg
[[cxo::kernel]] void keeps_much(input a, cxo::slice<float> c, int n) {
  float sums[64] = {};
  for (int z = 0; z < n; ++z)
    for (int k = 0; k < 64; ++k)
      sums[k] = sums[k] * static_cast<float>(k) + a[z + k % 8 * n];
  for (int k = 0; k < 64; ++k)
    c[k] = sums[k];
}
