// The work, the timing and the check that both pipeline programs use: 256 MiB of pinned memory go
// to the GPU in chunks, through a kernel and back.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdio>
#include <cstring>
#include <vector>

#ifdef __CUDACC__
#define BOTH_SIDES __host__ __device__
#else
#define BOTH_SIDES
#endif

constexpr std::size_t elements = std::size_t(1) << 26, chunks = 32, chunk = elements / chunks;
constexpr unsigned block_size = 256, stream_count = 8;

struct workload {
  const char *name;
  unsigned rounds;
};
// The first kernel takes next to no time, and the second about as long as a copy.
constexpr workload workloads[] = {{"light kernel", 1}, {"heavy kernel", 400}};

BOTH_SIDES inline unsigned mix(unsigned x, unsigned rounds) {
  for (unsigned i = 0; i < rounds; ++i)
    x = (x ^ (x >> 15)) * 2654435761U + i;
  return x;
}

inline void make_input(unsigned *input) {
  for (std::size_t i = 0; i < elements; ++i)
    input[i] = mix(unsigned(i), 2);
}

/// The median time of `run`, in milliseconds by the host's clock, or -1 if its output is wrong.
template <class Run>
double time_pipeline(const unsigned *input, unsigned *output, unsigned rounds, Run run) {
  constexpr int turns = 15;
  std::vector<double> times;
  for (int turn = -1; turn < turns; ++turn) { // The first turn warms up.
    const auto start = std::chrono::steady_clock::now();
    run();
    const std::chrono::duration<double, std::milli> took = std::chrono::steady_clock::now() - start;
    if (turn >= 0)
      times.push_back(took.count());
  }
  std::memset(output, 0, elements * sizeof *output);
  run();
  for (std::size_t i = 0; i < elements; i += rounds == 1 ? 1 : 1009)
    if (output[i] != mix(input[i], rounds))
      return -1;
  std::sort(times.begin(), times.end());
  return times[turns / 2];
}
