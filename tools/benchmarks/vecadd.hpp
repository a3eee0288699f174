// The data, the timing and the check that both vector-add programs use.
#pragma once

#include <algorithm>
#include <chrono>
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

/// Milliseconds for each launch: the median of rounds of back-to-back launches, by the host's
/// clock.
template <class Launch, class Sync> double time_launches(Launch launch, Sync sync) {
  constexpr int rounds = 7, launches = 200;
  std::vector<double> times;
  for (int round = -1; round < rounds; ++round) { // The first round warms up.
    sync();
    const auto start = std::chrono::steady_clock::now();
    for (int k = 0; k < launches; ++k)
      launch();
    sync();
    const std::chrono::duration<double, std::milli> took = std::chrono::steady_clock::now() - start;
    if (round >= 0)
      times.push_back(took.count() / launches);
  }
  std::sort(times.begin(), times.end());
  return times[rounds / 2];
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
