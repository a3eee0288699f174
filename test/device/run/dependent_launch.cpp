// A kernel that starts early sees all that the one before it wrote, and does nothing after its fault.
// RUN: %cxx -O1 %s -o %t
// RUN: %run %t | FileCheck %s
#include "../Inputs/compare.hpp"

#include <cxo/grid.hpp>
#include <cxo/hardware.hpp>

using namespace cxo;
using namespace test;

// Is slow to write, long after it has let the next one start.
[[cxo::kernel]] void step(slice<const unsigned> in, slice<unsigned> out, bool fails) {
  grid::let_next_start();
  grid::wait_for_previous();
  const std::size_t i = thread::index_1d();
  const unsigned value = in[(i + 1) % in.size()];
  hardware::nanosleep(100'000);
  out[fails ? out.size() : i] = value + 1;
}

int main() {
  auto even = upload(tabulate(256, hash)), odd = upload(std::vector<unsigned>(256));
  for (unsigned turn = 0; turn < 10; ++turn) {
    launch<step>(queue(), shape(4, 64), even, odd, false);
    launch<step>(queue(), shape(4, 64), odd, even, false);
  }
  const auto wanted = [](unsigned i) { return hash((i + 20) % 256) + 20; };
  expect_each("a chain of kernels", even.to_vector(queue()), wanted);

  launch<step>(queue(), shape(4, 64), even, odd, true);
  launch<step>(queue(), shape(4, 64), odd, even, false);
  try {
    queue().sync();
  } catch (const error &fault) {
    // CHECK: index 256 is out of bounds
    std::puts(fault.what());
  }
  expect_each("a kernel after a fault", even.to_vector(queue()), wanted);
  // CHECK: 0 of 2 checks failed
  return summary();
}
