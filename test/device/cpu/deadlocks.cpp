// A wait that cannot end is a fault at its line, and the device goes on working.
// RUN: %cxx -O1 %s -o %t
// RUN: %t | FileCheck %s
#include "../Inputs/compare.hpp"

#include <cxo/group.hpp>
#include <cxo/mbarrier.hpp>
#include <cxo/mma.hpp>

using namespace cxo;
using namespace test;

int main() {
  print_error(shape(4, 64), [] {
    if (thread::rank() < 40)
      // CHECK: deadlocks.cpp:[[@LINE+1]] {{.*}}: only 40 of the block's 64 threads reach this barrier; the others have returned
      block::sync();
  });

  for (const unsigned some : {5, 32})
    print_error(shape(1, 64), [some] {
      if (thread::rank() < some)
        // CHECK-COUNT-2: deadlocks.cpp:[[@LINE+1]] {{.*}}: only some of the block's threads reach this barrier; others are at the one at {{.*}}deadlocks.cpp:[[@LINE+2]]
        block::sync();
      block::sync();
    });

  print_error(shape(1, 32), [] {
    if (warp::lane() != 7)
      // CHECK: deadlocks.cpp:[[@LINE+1]] {{.*}}: 1 of the lanes that this call waits for never make it with the same mask, among them lane 7
      warp::shuffle(1, 0);
    block::sync();
  });

  // CHECK: deadlocks.cpp:[[@LINE+1]] {{.*}}: the mask of lanes does not hold the calling lane
  print_error(shape(1, 32), [] { warp::sync(1); });

  // CHECK: deadlocks.cpp:[[@LINE+1]] {{.*}}: only 64 of the named barrier's 96 threads
  print_error(shape(1, 64), [] { named_barrier(1, 96).arrive_and_wait(); });

  print_error(shape(3, 8), [] {
    if (block::rank() != 1)
      // CHECK: deadlocks.cpp:[[@LINE+1]] {{.*}}: only 16 of the grid's 24 threads reach this barrier
      grid::sync();
  });

  print_error({.grid = {4}, .block = {8}, .cluster = {2}}, [] {
    if (block::rank() != 3)
      // CHECK: deadlocks.cpp:[[@LINE+1]] in block (2, 0, 0){{.*}}: only 8 of the cluster's 16 threads
      cluster::sync();
  });

  // CHECK: deadlocks.cpp:[[@LINE+1]] {{.*}}: this thread waits at the barrier without having arrived
  print_error({}, [] { cluster::wait(); });

  print_error(shape(1, 3), [] {
    static mbarrier_storage<> storage;
    const mbarrier_array barriers(storage, 4);
    barriers[0].arrive_and_expect(16);
    // CHECK: deadlocks.cpp:[[@LINE+1]] {{.*}}: this mbarrier's phase never ends: it still expects 1 of 4 arrivals and 48 bytes
    barriers[0].wait_phase(0);
  });

  // CHECK: deadlocks.cpp:[[@LINE+1]] {{.*}}: all 32 lanes of a warp must reach this matrix instruction together
  print_error(shape(1, 16), [] { mma::transpose_matrix(0); });

  // CHECK: no error
  print_error(shape(4, 64), [] { block::sync(); });
}
