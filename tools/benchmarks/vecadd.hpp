// The data and the check that both vector-add programs use.
#pragma once

#include "timing.hpp"

#include <cstddef>
#include <cstdio>
#include <random>
#include <vector>

constexpr std::size_t elements = std::size_t(1) << 27;

inline std::vector<float> random_values(unsigned seed) {
  std::minstd_rand engine(seed);
  std::vector<float> values(elements);
  for (float &value : values)
    value = float(engine()) * 0x1p-30f - 1;
  return values;
}

/// Prints the time if every sum is right. Returns the exit status.
inline int report(const char *contender, double milliseconds, const std::vector<float> &a,
                  const std::vector<float> &b, const std::vector<float> &sums) {
  for (std::size_t i = 0; i < elements; ++i) {
    if (sums[i] != a[i] + b[i]) {
      std::fprintf(stderr, "element %zu is %g, expected %g\n", i, sums[i], a[i] + b[i]);
      return 1;
    }
  }
  std::printf("vecadd | %s | %.5f\n", contender, milliseconds);
  return 0;
}
