// A cluster of 16 blocks, which the driver refuses unless it is asked first.
//
// REQUIRES: tileiras
// RUN: %cxx -O1 --offload-arch=sm_90,cpu %s -o %t
// RUN: %run %t
#include "Inputs/expect.hpp"

#include <vector>

[[cxo::tile_kernel, cxo::tile_aligned, cxo::tile_cluster(16)]] void
twice(ct::partition<float, 64, 64> values) {
  values.store(values.load() * 2);
}

int main() {
  cxo::stream s;
  auto values = cxo::tensor<float, 2>::ones(s, {128, 64});
  cxo::launch<twice>(s, values);
  expect(values.to_vector(s) == std::vector(values.size(), 2.0F), "every element");
  return failures != 0;
}
