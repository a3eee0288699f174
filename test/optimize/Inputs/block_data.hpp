// The launches that random_blocks.py's kernels are tried with.
#pragma once

#include <vector>

struct block_case {
  unsigned blocks_x, blocks_y, n;
  // Whether an element of `at` is out of bounds.
  bool bad;

  unsigned threads() const { return blocks_x * blocks_y * 64; }

  std::vector<unsigned> in() const { return noise(threads() + 2048, 1); }

  std::vector<unsigned> at() const {
    std::vector<unsigned> indices = noise(threads() * 7, 2);
    for (unsigned &each : indices)
      each %= 1024;
    if (bad)
      indices[threads() * 2 / 3 + 70] = 1U << 30;
    return indices;
  }

private:
  static std::vector<unsigned> noise(unsigned count, unsigned state) {
    std::vector<unsigned> values(count);
    for (unsigned &each : values)
      each = (state = state * 1664525 + 1013904223) >> 8;
    return values;
  }
};

inline constexpr block_case block_cases[] = {
    {11, 5, 5, false}, {4, 6, 1, false}, {3, 1, 9, false}, {9, 4, 3, true}};
