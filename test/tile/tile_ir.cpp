// What the speed of a kernel depends on reaches Tile IR: hints, alignment, a plain `for` with no
// checks and no tokens, and tokens only where accesses may depend on one another.
//
// REQUIRES: tileiras
// RUN: %cxo pipeline %s --arch sm_90 --stage lower | FileCheck %s
#include <cxo/tile.hpp>

#include <cstdio>

namespace ct = cxo::tiles;

// CHECK:       // %{{[0-9]+}}: parameter 0, byte 20, multiple of 64, 1 or more
// CHECK-LABEL: entry @{{.*}}rows{{.*}} num_cta_in_cga=2 occupancy=3 num_worker_warps_per_cta=8 {
// CHECK-DAG:   assume {{.*}} div_by<16> : tile<ptr<i8>>
// CHECK-DAG:   assume {{.*}} div_by<64> : tile<i32>
// CHECK:       = for {{.*}} : tile<1x64xf32> (%[[K:[0-9]+]]: tile<i32>, %{{[0-9]+}}: tile<1x64xf32>) {
// CHECK-NOT:     {{cmpi|select| if }}
// CHECK:         make_tensor_view {{.*}} strides=[?,1]>
// CHECK:         load_view_tko %{{[0-9]+}}, %{{[0-9]+}}, %[[K]] weak allow_tma=0 latency=3 :
// CHECK:         fma
// CHECK:         continue
// CHECK:       %[[STORED:[0-9]+]] = store_view_tko
// CHECK:       load_view_tko {{.*}}, %[[STORED]] weak
// CHECK:       print_tko {{.*}}"done\n"
[[cxo::tile_kernel, cxo::tile_aligned, cxo::tile_cluster(2), cxo::tile_occupancy(3),
  cxo::tile_warps(8)]]
void rows(cxo::tensor_view<const float, 2> in, ct::partition<float, 1, 64> out, int steps) {
  cxo::precondition(in.extent(1) % 64 == 0);
  cxo::tile<float, 1, 64> sum;
  for (int k = 0; k <= steps; ++k)
    sum += ct::load<1, 64>(in, {out.index(0), k}, {.latency = 3, .tma = false}) * 3;
  out.store(sum);
  out.store(-out.load());
  std::puts("done");
}

// Both loops' indices are tested ahead of the first, unless that has effects.
// CHECK-LABEL: entry @{{.*}}halves
// CHECK:       atomic_cas_tko
// CHECK:       = for
// CHECK-NOT:   {{cmpi|select|atomic_cas_tko}}
// CHECK:       = for
[[cxo::tile_kernel, cxo::tile_aligned]] void halves(cxo::tensor_view<const float, 1> in,
                                                    ct::partition<float, 64> out, int m, int n) {
  cxo::tile<float, 64> sum;
  for (int k = 0; k < m; ++k)
    sum += ct::load<64>(in, k);
  for (int k = m; k < n; ++k)
    sum -= ct::load<64>(in, k);
  out.store(sum);
}

// A step that is not positive is a fault, even with no index to check.
// CHECK-LABEL: entry @{{.*}}stepping
// CHECK:       atomic_cas_tko
// CHECK:       for %
[[cxo::tile_kernel]] void stepping(int n, int step) {
  for (int k = 0; k < n; k += step)
    ct::print(k, "\n");
}

// CHECK-LABEL: entry @{{.*}}shown
// CHECK:       print_tko
// CHECK:       atomic_cas_tko
// CHECK:       = for
// CHECK-NOT:   entry @
[[cxo::tile_kernel, cxo::tile_aligned]] void shown(cxo::tensor_view<const float, 1> in,
                                                   ct::partition<float, 64> out, int m, int n) {
  cxo::tile<float, 64> sum;
  for (int k = 0; k < m; ++k)
    ct::print(k, "\n");
  for (int k = m; k < n; ++k)
    sum -= ct::load<64>(in, k);
  out.store(sum);
}

int main() {}
