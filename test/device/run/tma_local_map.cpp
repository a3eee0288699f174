// A tensor map that a thread has changed is one the engine cannot read. That is a fault at the
// user's line, although it stops the GPU.
// REQUIRES: gpu
// RUN: %cxx -O1 %s -o %t
// RUN: %run CXO_DEVICE=cuda %t | FileCheck %s
#include "../Inputs/compare.hpp"

#include <cxo/tma.hpp>

using namespace cxo;
using namespace test;

int main() {
  using map = tensor_map<const box<float, swizzle::none, 32>>;
  const auto data = upload(std::vector<float>(64));
  const auto kernel = [](map first, map second) {
    if (block::rank() == 1)
      first = second;
    // CHECK: tma_local_map.cpp:[[@LINE+1]] {{.*}}: the tensor_map is a local copy
    tma::prefetch(first);
  };
  print_error(shape(2, 1), kernel, map(queue(), data, {32}), map(queue(), data, {64}));
}
