// A cluster of 16 blocks, which the driver refuses unless it is asked first. A kernel with a loop
// that is no `for` in Tile IR gets none: `tileiras` may get it wrong, or not finish it.
//
// REQUIRES: tileiras
// RUN: %cxo pipeline %s --arch sm_90 --stage lower | FileCheck %s --implicit-check-not=num_cta
// RUN: %cxx -O1 --offload-arch=sm_90,cpu %s -o %t
// RUN: %run %t
#include "Inputs/expect.hpp"

#include <vector>

// CHECK: num_cta_in_cga{{.*}}16
[[cxo::tile_kernel, cxo::tile_aligned, cxo::tile_cluster(16)]] void
twice(ct::partition<float, 64, 64> values) {
  values.store(values.load() * 2);
}

[[cxo::tile_kernel, cxo::tile_aligned, cxo::tile_cluster(2)]] void
add_late(ct::partition<float, 64, 64> values, int steps) {
  cxo::tile<float, 64, 64> sum(0), next(1);
  for (int step = 0; step < steps; ++step) {
    sum += next;
    next = cxo::tile<float, 64, 64>(3) * 1;
  }
  values.store(values.load() + sum + next);
}

[[cxo::tile_kernel, cxo::tile_aligned, cxo::tile_cluster(2)]] void
halve_until(ct::partition<float, 64, 64> values, int left) {
  auto part = values.load();
  for (; left > 1; left /= 3)
    part *= 0.5F;
  values.store(part);
}

int main() {
  cxo::stream s;
  auto values = cxo::tensor<float, 2>::ones(s, {128, 64});
  cxo::launch<twice>(s, values);
  expect(values.to_vector(s) == std::vector(values.size(), 2.0F), "every element");
  cxo::launch<add_late>(s, values, 2);
  expect(values.to_vector(s) == std::vector(values.size(), 9.0F), "without a cluster");
  cxo::launch<halve_until>(s, values, 9);
  expect(values.to_vector(s) == std::vector(values.size(), 2.25F), "a loop that does not count");
  return failures != 0;
}
