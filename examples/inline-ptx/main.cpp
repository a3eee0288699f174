// Inline PTX where there is a GPU, and plain C++ elsewhere, chosen at compile time.
#include <cxo/cxo.hpp>
#include <cxo/ptx.hpp>

#include <cstdint>
#include <cstdio>
#include <random>
#include <vector>

struct wide {
  std::uint64_t low, high;

  bool operator==(const wide &) const = default;
};

wide add(wide a, wide b) {
  if (cxo::target::is_gpu()) {
    using cxo::ptx::inout;
    cxo::ptx::pure<"add.cc.u64 %0, %0, %2;\n"
                   "addc.u64 %1, %1, %3;">(inout(a.low), inout(a.high), b.low, b.high);
    return a;
  }
  const std::uint64_t low = a.low + b.low;
  return {low, a.high + b.high + (low < a.low)};
}

[[cxo::kernel]] void add_pairs(cxo::slice<const wide> in, cxo::disjoint_slice<wide> sums) {
  const auto i = cxo::thread::index_1d();
  if (wide *sum = sums.get(i))
    *sum = add(in[2 * i], in[2 * i + 1]);
}

int main() {
  constexpr unsigned count = 1000;
  std::vector<wide> values(2 * count), wanted(count);
  std::mt19937_64 random;
  for (unsigned j = 0; j < values.size(); ++j) {
    values[j] = {random(), random()};
    wanted[j / 2] = add(wanted[j / 2], values[j]);
  }

  cxo::stream stream;
  const auto in = cxo::buffer<wide>::from_host(stream, values);
  auto sums = cxo::buffer<wide>::uninitialized(stream, count);
  cxo::launch<add_pairs>(stream, cxo::launch_config::for_elements(count), in, sums);

  const bool correct = sums.to_vector(stream) == wanted;
  std::printf("inline-ptx: %u sums %s\n", count, correct ? "correct" : "WRONG");
  return correct ? 0 : 1;
}
