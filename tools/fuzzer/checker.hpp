// Runs generated programs. CHECK compares a namespace's `kernel` with its `compute` on the host.
// With HOST_ONLY, which needs no cxo, it prints the host's results instead.
#pragma once

#include "support.hpp"

#include <cinttypes>
#include <cstdio>
#include <vector>

constexpr u32 threads = 64, inputs_each = 8;

/// Values of every magnitude and both signs.
inline std::vector<u64> make_inputs() {
  std::vector<u64> inputs;
  for (Hash h; inputs.size() < threads * inputs_each; h.add(inputs.size())) {
    h.add(0);
    inputs.push_back(i64(h.value) >> (h.value >> 20 & 1 ? 0 : h.value >> 24 & 63));
  }
  return inputs;
}

#ifdef HOST_ONLY

#define CHECK(checker, seed, ...) checker.print(seed, compute, __VA_ARGS__)

class Checker {
public:
  template <class Compute, class... Args> void print(u64 seed, Compute compute, Args... args) {
    Hash all;
    for (u32 thread = 0; thread < threads; ++thread)
      all.add(compute(thread, inputs.data(), args...));
    std::printf("seed %" PRIu64 ": %016" PRIx64 "\n", seed, all.value);
  }
  int finish() const { return 0; }

private:
  const std::vector<u64> inputs = make_inputs();
};

#else

#include <cxo/cxo.hpp>

#include <csignal>
#include <unistd.h>

#define CHECK(checker, seed, ...) checker.compare<kernel>(seed, compute, __VA_ARGS__)

using Inputs = cxo::slice<const u64>;
using Results = cxo::disjoint_slice<u64>;

class Checker {
public:
  Checker() {
    std::setvbuf(stdout, nullptr, _IOLBF, 0);
    for (int signal : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGALRM})
      std::signal(signal, die);
  }

  template <auto Kernel, class Compute, class... Args>
  void compare(u64 seed, Compute compute, Args... args) {
    begin(seed);
    u64 expected[threads];
    for (u32 thread = 0; thread < threads; ++thread)
      expected[thread] = compute(thread, inputs.data(), args...);
    try {
      cxo::launch<Kernel>(stream, cxo::launch_config::for_elements(threads), args..., device_inputs,
                          results);
      judge(seed, expected);
    } catch (const cxo::error &error) {
      std::printf("seed %" PRIu64 ": %s\n", seed, error.what());
    }
  }

  int finish() const {
    std::printf("%u of %u programs agree\n", agreed, started);
    return agreed != started;
  }

private:
  static constexpr unsigned seconds_each = 60;
  static inline char last_words[64];

  static void die(int) { _exit(write(STDOUT_FILENO, last_words, std::strlen(last_words)) ? 3 : 4); }

  [[gnu::noinline]] void begin(u64 seed) {
    ++started;
    std::snprintf(last_words, sizeof last_words, "seed %" PRIu64 ": crashed or hung\n", seed);
    alarm(seconds_each);
  }

  [[gnu::noinline]] void judge(u64 seed, const u64 *expected) {
    const std::vector<u64> actual = results.to_vector(stream);
    for (u32 thread = 0; thread < threads; ++thread) {
      if (actual[thread] != expected[thread]) {
        std::printf("seed %" PRIu64 ": thread %u gives %016" PRIx64 ", the host %016" PRIx64 "\n",
                    seed, thread, actual[thread], expected[thread]);
        return;
      }
    }
    ++agreed;
  }

  const std::vector<u64> inputs = make_inputs();
  cxo::stream stream;
  const cxo::buffer<u64> device_inputs = cxo::buffer<u64>::from_host(stream, inputs);
  cxo::buffer<u64> results = cxo::buffer<u64>::zeroed(stream, threads);
  unsigned started = 0, agreed = 0;
};

#endif
