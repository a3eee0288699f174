// A clock for programs that cxo and nvcc both build.
#pragma once

#include <algorithm>
#include <chrono>
#include <vector>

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
