// More than 2^32 elements.
// REQUIRES: gpu
// RUN: %cxx -O1 %s -o %t
// RUN: %run %t | FileCheck %s
#include <cxo/algorithm.hpp>

#include <cstdint>
#include <cstdio>

[[cxo::kernel]] void count_wrong(cxo::slice<const std::uint8_t> sums, cxo::slice<unsigned> wrong) {
  for (const std::size_t i : cxo::thread::grid_stride(sums.size()))
    if (sums[i] != static_cast<std::uint8_t>(3 * (i + 1)))
      cxo::atomic_ref(wrong[0]).store(1);
}

int main() {
  constexpr std::size_t n = (std::size_t{1} << 32) + 100'001;
  cxo::stream s;
  auto bytes = cxo::buffer<std::uint8_t>::zeroed(s, n);
  cxo::transform(s, bytes, bytes, [](std::uint8_t x) { return static_cast<std::uint8_t>(x + 3); });
  // CHECK: sum: 12885201891
  std::printf("sum: %zu\n", cxo::reduce(s, bytes, std::size_t{0}));

  cxo::inclusive_scan(s, bytes, bytes);
  auto wrong = cxo::buffer<unsigned>::zeroed(s, 1);
  cxo::launch<count_wrong>(s, {.grid = {4096}, .block = {256}}, bytes, wrong);
  // CHECK: wrong: 0
  std::printf("wrong: %u\n", wrong.to_vector(s)[0]);
}
