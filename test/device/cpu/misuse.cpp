// Mistakes that are undefined on a GPU are faults on the CPU device.
// RUN: %cxx -O1 %s -o %t
// RUN: %t | FileCheck %s
#include "../Inputs/compare.hpp"

#include <cxo/copy_async.hpp>
#include <cxo/group.hpp>
#include <cxo/mma.hpp>

using namespace cxo;
using namespace test;

static shared_array<uint32_t, 64> near;
static mbarrier_storage<> storage;

int main() {
  auto far = upload(std::vector<uint32_t>(4));

  // CHECK: misuse.cpp:[[@LINE+1]] {{.*}}: the address is not in this block's shared memory
  print_error({}, [](slice<uint32_t> s) { copy_async(s[0], s[1]); }, far);

  // CHECK: misuse.cpp:[[@LINE+1]] {{.*}}: copy_async reads global memory, not shared memory
  print_error({}, [] { copy_async(near[0], near[1]); });

  // CHECK: misuse.cpp:[[@LINE+1]] {{.*}}: copy_async reads global memory, not a local variable
  print_error({}, [] { copy_async(near[0], thread::rank()); });

  print_error(shape(1, 32), [] {
    if (thread::rank() != 3)
      // CHECK: misuse.cpp:[[@LINE+1]] {{.*}}: some of the group's threads are missing
      subwarp<8>().reduce(1);
  });

  // CHECK: misuse.cpp:[[@LINE+1]] {{.*}}: the address to map is not in this block's shared memory
  print_error({}, [](slice<uint32_t> s) { cluster::map_shared(s, 0); }, far);

  print_error(shape(1, 32), [] {
    uint32_t held[1];
    // CHECK: misuse.cpp:[[@LINE+1]] {{.*}}: the address in shared memory is misaligned
    mma::load_matrices(held, &near[1]);
  });

  print_error({}, [] {
    cluster::arrive();
    // CHECK: misuse.cpp:[[@LINE+1]] {{.*}}: this thread arrives at the barrier again without having waited
    cluster::arrive();
  });

  print_error({}, [] {
    const mbarrier_array barriers(storage, 2);
    // CHECK: misuse.cpp:[[@LINE+1]] {{.*}}: this mbarrier gets more arrivals than its phase still expects
    barriers[0].arrive(3);
  });

  print_error({}, [] {
    const auto escape = [] {
      const mbarrier_array barriers(storage, 1);
      return barriers[0];
    };
    // CHECK: misuse.cpp:[[@LINE+1]] {{.*}}: this mbarrier is used after its mbarrier_array was destroyed
    escape().arrive();
  });
}
