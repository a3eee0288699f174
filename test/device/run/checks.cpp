// The library's checks fault at the user's line on any device, which stays usable.
// RUN: %cxx -O1 %s -o %t
// RUN: %run %t | FileCheck %s
#include "../Inputs/compare.hpp"

#include <cxo/group.hpp>
#include <cxo/mma.hpp>
#include <cxo/reduce.hpp>
#include <cxo/swizzle.hpp>

using namespace cxo;
using namespace test;

int main() {
  print_error(shape(1, 64), [] {
    static shared_array<int, 4, 63> table;
    // CHECK: checks.cpp:[[@LINE+1]] {{.*}} thread (63, 0, 0): index 63 is out of bounds for size 63
    table[0][thread::rank()] = 1;
    block::sync();
  });

  // CHECK: checks.cpp:[[@LINE+1]] {{.*}}: index 2 is out of bounds for size 2
  print_error({.shared_bytes = 11}, [] { dynamic_shared<int>()[2] = 1; });
  // CHECK: checks.cpp:[[@LINE+1]] {{.*}}: the launch's shared_bytes is too small
  print_error({.shared_bytes = 16}, [] { dynamic_shared<int>(8, 3)[0] = 1; });
  // CHECK: checks.cpp:[[@LINE+1]] {{.*}}: the offset into dynamic shared memory is misaligned
  print_error({.shared_bytes = 16}, [] { dynamic_shared<int>(2, 1)[0] = 1; });

  print_error(shape(1, 9), [] {
    static shared_array<box<float, swizzle::bytes_32, 8, 8>, 1> tile;
    // CHECK: checks.cpp:[[@LINE+1]] {{.*}}: index 8 is out of bounds for size 8
    tile[0](0, thread::rank()) = 1;
  });

  auto floats = upload(std::vector<float>(8));
  // CHECK: checks.cpp:[[@LINE+1]] {{.*}}: the slice does not start at the alignment of its vectors
  print_error({}, [](slice<float> s) { as_vectors<4>(s.subslice(1, 4))[0] = {}; }, floats);

  // CHECK: checks.cpp:[[@LINE+1]] {{.*}}: a lane_group must hold the calling lane
  print_error({}, [] { lane_group(2).sync(); });
  // CHECK: checks.cpp:[[@LINE+1]] {{.*}}: a named barrier's id must be from 1 to 15
  print_error({}, [] { static_cast<void>(named_barrier(thread::rank(), 32)); });

  print_error(shape(1, 32), [] {
    // CHECK: checks.cpp:[[@LINE+1]] {{.*}}: the matrix is not sparse
    mma::sparse_fragment<half, 16, 16>::from([](unsigned, unsigned) { return 1; });
  });

  print_error(shape(1, 64), [] {
    if (thread::rank() < 40)
      // CHECK: checks.cpp:[[@LINE+1]] {{.*}}returned
      block::reduce(1);
  });

  // CHECK: no error
  print_error({}, [] { block::sync(); });
}
