// The CPU device runs neighbouring blocks as one only where the kernel cannot tell.
// RUN: %cxx -O1 --offload-arch=cpu %s -o %t
// RUN: %t | FileCheck %s
// RUN: %cxo pipeline %s --arch cpu --stage optimize | FileCheck %s --check-prefix=JOINS
#include "../device/Inputs/compare.hpp"

using namespace cxo;
using namespace test;

// JOINS-LABEL: define {{.*}}by_index
// JOINS: urem i32
[[cxo::kernel]] void by_index(slice<unsigned> out, std::size_t row) {
  for (auto i : thread::grid_stride(row))
    out[block::id().y * row + i] += 1;
}

// JOINS-LABEL: define {{.*}}by_hand
// JOINS: urem i32
[[cxo::kernel]] void by_hand(slice<unsigned> out, std::size_t row) {
  const int stride = grid::dim().x * block::dim().x;
  for (int i = block::id().x * block::dim().x + thread::id().x; i < static_cast<int>(row);
       i += stride)
    out[block::id().y * row + i] += 1;
}

// JOINS-LABEL: define {{.*}}knows_its_thread
// JOINS-NOT: urem
[[cxo::kernel]] void knows_its_thread(slice<unsigned> out) {
  for (auto i : thread::grid_stride(out.size()))
    out[i] = thread::id().x;
}

// JOINS-LABEL: define {{.*}}knows_its_block
// JOINS-NOT: urem
[[cxo::kernel]] void knows_its_block(slice<unsigned> out) {
  for (auto i : thread::grid_stride(out.size()))
    out[i] = block::id().x;
}

// JOINS-LABEL: define {{.*}}shares
// JOINS-NOT: urem
// JOINS: {{^}}}
[[cxo::kernel]] void shares(slice<unsigned> out) {
  for (auto i : thread::grid_stride(out.size()))
    out[i] = dynamic_shared<unsigned>()[0];
}

template <auto Kernel> void reaches_each_once(const char *name) {
  for (const unsigned threads : {1, 100, 256, 1000})
    for (const unsigned blocks : {1, 1023, 2050}) {
      const std::size_t row = threads * blocks + 77;
      auto out = buffer<unsigned>::zeroed(queue(), row);
      launch<Kernel>(queue(), shape(blocks, threads), out, row);
      expect_each(name, out.to_vector(queue()), [](unsigned) { return 1; });
    }
}

int main() {
  reaches_each_once<by_index>("by_index");
  reaches_each_once<by_hand>("by_hand");

  auto out = buffer<unsigned>::zeroed(queue(), 2 * 50'000);
  launch<by_hand>(queue(), {.grid = {2001, 2}, .block = {10}}, out, 50'000);
  expect_each("two rows", out.to_vector(queue()), [](unsigned) { return 1; });
  launch<knows_its_thread>(queue(), shape(4000, 10), out);
  expect_each("threads", out.to_vector(queue()), [](unsigned i) { return i % 10; });
  launch<knows_its_block>(queue(), shape(4000, 10), out);
  expect_each("blocks", out.to_vector(queue()), [](unsigned i) { return i / 10 % 4000; });

  // CHECK: 0 of 27 checks failed
  const int status = summary();

  // CHECK: in block (3999, 0, 0), thread (7, 0, 0): index 39997
  try {
    auto fewer = buffer<unsigned>::zeroed(queue(), 39'997);
    launch<by_index>(queue(), shape(4000, 10), fewer, 39'998);
    queue().sync();
  } catch (const error &fault) {
    std::puts(fault.what());
  }
  return status;
}
