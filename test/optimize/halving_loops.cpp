// The host can test the checks of a reduction by halves and of a scan, for any size of block.
// RUN: %cxo inspect %s --arch sm_90 | FileCheck %s
#include <cxo/cxo.hpp>

// CHECK-LABEL: .entry {{.*}}reduce{{.*}}$proved
// CHECK-NOT: call
// CHECK-LABEL: .entry {{.*}}reduce{{.*}}$x4(
template <class Index> [[cxo::kernel]] void reduce(cxo::slice<const float> a, cxo::slice<float> c) {
  static cxo::shared_array<float, 256> sums;
  const Index t = cxo::thread::id().x;
  sums[t] = a[cxo::thread::index_1d()];
  cxo::block::sync();
  for (Index half = cxo::block::dim().x / 2; half > 0; half /= 2) {
    if (t < half)
      sums[t] += sums[t + half];
    cxo::block::sync();
  }
  if (t == 0)
    c[cxo::block::id().x] = sums[0];
}
template void reduce<int>(cxo::slice<const float>, cxo::slice<float>);

// CHECK-LABEL: .entry {{.*}}scan{{.*}}$proved
// CHECK-NOT: call
// CHECK: ret;
[[cxo::kernel]] void scan(cxo::slice<float> c) {
  static cxo::shared_array<float, 256> sums;
  const unsigned t = cxo::thread::id().x;
  sums[t] = c[t];
  for (unsigned by = 1; by < cxo::block::dim().x; by *= 2) {
    cxo::block::sync();
    const float before = t >= by ? sums[t - by] : 0;
    cxo::block::sync();
    sums[t] += before;
  }
  c[t] = sums[t];
}
