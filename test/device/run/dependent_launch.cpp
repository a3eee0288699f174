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

// Notes whether the next kernel starts within a while.
[[cxo::kernel]] void watch(unsigned *started, unsigned *seen) {
  grid::let_next_start();
  for (unsigned tries = 0; tries < 2000 && (*seen = atomic_ref(*started).load()) == 0; ++tries)
    hardware::nanosleep(100'000);
}

[[cxo::kernel]] void start(unsigned *started, unsigned *expected) {
  atomic_ref(*started).store(1);
  grid::wait_for_previous();
  *expected = target::supports<"sm_90">();
}

void starts_early() {
  std::vector<unsigned> words;
  // The first launches load the kernels, which may wait for the stream.
  for (int turn = 0; turn < 2; ++turn) {
    auto flags = upload(std::vector<unsigned>(3));
    launch<watch>(queue(), {}, flags.data(), flags.data() + 1);
    launch<start>(queue(), {}, flags.data(), flags.data() + 2);
    words = flags.to_vector(queue());
  }
  expect("a kernel starts early from sm_90, and only then", words[1] == words[2]);
}

int main() {
  starts_early();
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
  // CHECK: 0 of 3 checks failed
  return summary();
}
