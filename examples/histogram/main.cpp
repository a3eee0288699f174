// Counting with atomics, first in each block's shared memory and then for the device.
#include <cxo/cxo.hpp>

#include <atomic>
#include <cstdint>
#include <cstdio>
#include <random>
#include <vector>

[[cxo::kernel]] void histogram(cxo::slice<const std::uint8_t> values, cxo::slice<unsigned> totals) {
  const cxo::slice<unsigned> counts = cxo::dynamic_shared<unsigned>(0, totals.size());
  for (unsigned bin = cxo::thread::rank(); bin < counts.size(); bin += cxo::block::size())
    counts[bin] = 0;
  cxo::block::sync();

  for (auto i : cxo::thread::grid_stride(values.size()))
    cxo::atomic_ref<unsigned, cxo::scope::block>(counts[values[i]])
        .fetch_add(1, std::memory_order_relaxed);
  cxo::block::sync();

  for (unsigned bin = cxo::thread::rank(); bin < counts.size(); bin += cxo::block::size())
    cxo::atomic_ref(totals[bin]).fetch_add(counts[bin], std::memory_order_relaxed);
}

int main() {
  constexpr unsigned bins = 256;
  std::vector<std::uint8_t> values(200'000);
  std::vector<unsigned> wanted(bins);
  std::minstd_rand random;
  for (std::uint8_t &value : values) {
    value = static_cast<std::uint8_t>(random() % 128 + random() % 129);
    ++wanted[value];
  }

  cxo::stream stream;
  const auto in = cxo::buffer<std::uint8_t>::from_host(stream, values);
  auto totals = cxo::buffer<unsigned>::zeroed(stream, bins);
  cxo::launch<histogram>(
      stream, {.grid = {64}, .block = {128}, .shared_bytes = bins * sizeof(unsigned)}, in, totals);

  const bool correct = totals.to_vector(stream) == wanted;
  std::printf("histogram: %u bins %s\n", bins, correct ? "correct" : "WRONG");
  return correct ? 0 : 1;
}
