// Static and dynamic shared memory: layout, alignment, and more than 48 KB.
// RUN: %cxx -O1 %s -o %t
// RUN: %run %t
// RUN: %cxx --device-opt=0 %s -o %t.plain
// RUN: %run %t.plain
#include "../Inputs/compare.hpp"

using namespace cxo;
using namespace test;

// Each instance of a template has its own variable.
template <int Which> [[gnu::noinline]] shared_array<unsigned, 64> &scratch() {
  static shared_array<unsigned, 64> array;
  return array;
}

int main() {
  compare(
      "three dimensions", shape(4, 60),
      [](unsigned i) {
        static shared_array<unsigned, 3, 4, 5> cube;
        const unsigned t = thread::rank();
        cube[t / 20][t / 5 % 4][t % 5] = i;
        block::sync();
        unsigned sum = 0;
        for (const unsigned value : cube)
          sum += value;
        return words(cube.elements()[59 - t], sum, cube.size() * 10 + cube[0].size(),
                     std::ranges::size(cube));
      },
      [](unsigned i) { return words(i / 60 * 60 + 59 - i % 60, i / 60 * 3600 + 1770, 34, 60); });

  compare(
      "statics of functions", shape(2, 64),
      [](unsigned i) {
        scratch<0>()[i % 64] = i;
        scratch<1>()[i % 64] = ~i;
        block::sync();
        return words(scratch<0>()[i % 64 ^ 33], scratch<1>()[i % 64 ^ 33]);
      },
      [](unsigned i) { return words(i ^ 33, ~(i ^ 33)); });

  compare(
      "alignment", {.shared_bytes = 20},
      [](unsigned) {
        static shared_array<char, 3> small;
        alignas(512) static shared_array<char, 3> wide;
        // Being volatile keeps the compiler from answering.
        const auto rest = [](const void *data, unsigned alignment) {
          const volatile auto address = reinterpret_cast<std::uintptr_t>(data);
          return address % alignment;
        };
        return words(rest(small.data(), 16), rest(wide.data(), 512),
                     rest(dynamic_shared<char>().data(), 1024), dynamic_shared<double>().size());
      },
      [](unsigned) { return words(0, 0, 0, 2); });

  for (const unsigned count : {64, 15000})
    compare(
        "dynamic parts", {.grid = {3}, .block = {64}, .shared_bytes = 128 + 4 * count},
        [count](unsigned i) {
          static shared_array<unsigned, 64> fixed;
          const slice<uint16_t> head = dynamic_shared<uint16_t>(0, 64);
          const slice<unsigned> tail = dynamic_shared<unsigned>(128, count);
          const unsigned t = thread::rank();
          fixed[t] = 3 * t;
          head[t] = static_cast<uint16_t>(i);
          for (unsigned j = t; j < count; j += 64)
            tail[j] = hash(j);
          block::sync();
          return words(fixed[63 - t], head[63 - t], tail[count - 1 - t]);
        },
        [&](unsigned i) { return words(3 * (63 - i % 64), i ^ 63, hash(count - 1 - i % 64)); });
  return summary();
}
