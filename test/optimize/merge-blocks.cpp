// Which kernels get variants that do the work of several blocks.
// RUN: %cxo inspect %s --arch sm_90 | FileCheck %s
#include <cxo/atomic.hpp>
#include <cxo/cxo.hpp>

#include <atomic>

using input = cxo::slice<const float>;

// CHECK-LABEL: .entry {{.*}}streams{{.*}}$x4(
// CHECK-COUNT-4: ld.global.nc
// CHECK-COUNT-4: st.global
[[cxo::kernel]] void streams(input a, cxo::disjoint_slice<float> c) {
  const auto i = cxo::thread::index_1d();
  if (float *slot = c.get(i))
    *slot = 2 * a[i];
}

// Neighbours load the same weights, which may or may not pay.
// CHECK: .entry {{.*}}shares{{.*}}$x{{[24]}}$trial(
// CHECK: .entry {{.*}}shares{{.*}}$x{{[24]}}$trial(
[[cxo::kernel]] void shares(input weights, input a, cxo::slice<float> c) {
  const std::size_t i = cxo::thread::index_1d();
  float sum = 0;
  for (std::size_t k = 0; k < weights.size(); ++k)
    sum += weights[k] * a[i + k];
  c[i] = sum;
}

// Blocks that can tell in which order they run, or that may leave a loop or reach a barrier at
// different times, stay apart.
// CHECK-LABEL: .entry {{.*}}takes_ticket
// CHECK-NOT: ${{[xy][24]}}
[[cxo::kernel]] void takes_ticket(cxo::slice<unsigned> next, cxo::slice<unsigned> c) {
  c[cxo::thread::index_1d()] = cxo::atomic_ref(next[0]).fetch_add(1, std::memory_order_relaxed);
}

[[cxo::kernel]] void polls(const volatile int *flag, int *c) { c[cxo::thread::index_1d()] = *flag; }

[[cxo::kernel]] void waits_in_some_blocks(cxo::slice<float> c) {
  if (cxo::block::id().x % 3 == 0)
    cxo::block::sync();
  c[cxo::thread::index_1d()] = 1;
}

[[cxo::kernel]] void takes_dynamic_memory(cxo::slice<float> c) {
  const auto tile = cxo::dynamic_shared<float>();
  tile[cxo::thread::id().x] = 1;
  cxo::block::sync();
  c[cxo::thread::index_1d()] = tile[0];
}
