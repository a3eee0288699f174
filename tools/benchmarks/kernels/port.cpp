// Runs the ports that are linked in, or those of them that the arguments name.
#include "port.hpp"

#include <cxo/copy.hpp>
#include <cxo/specialize.hpp>

#include <chrono>
#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <memory>
#include <string>
#include <thread>

namespace {

std::map<std::string, int (*)()> &ports() {
  static std::map<std::string, int (*)()> all;
  return all;
}

uint64_t results_hash = 0;

// The time once specialisation has ended, and what that took from the first launch.
struct {
  double ms = 0, warm_up_ms = 0;
  int launches = 0;
} settled;

} // namespace

Port::Port(const char *name, int (*run)()) { ports()[name] = run; }

cxo::stream &stream() {
  static cxo::stream only;
  return only;
}

void on_all_cores(size_t count, const std::function<void(size_t, size_t)> &part) {
  const size_t parts =
      std::min<size_t>(count, std::clamp(std::thread::hardware_concurrency(), 1U, 32U));
  std::vector<std::jthread> threads;
  threads.reserve(parts);
  for (size_t k = 0; k < parts; ++k)
    threads.emplace_back(part, count * k / parts, count * (k + 1) / parts);
}

void *scratch(size_t bytes) {
  static std::unique_ptr<std::byte[]> memory;
  static size_t size = 0;
  if (bytes > size) {
    size = 2 * bytes;
    memory = std::make_unique_for_overwrite<std::byte[]>(size);
  }
  on_all_cores(bytes / 4096, [](size_t first, size_t last) {
    for (size_t page = first; page < last; ++page)
      memory[page * 4096] = {};
  });
  return memory.get();
}

void fill_bytes(void *device, uint8_t value, size_t bytes) {
  cxo::fill(stream(), cxo::slice(static_cast<uint8_t *>(device), bytes), value);
}

float median_ms(const std::function<void()> &reset, const std::function<void()> &launch) {
  constexpr int warm_ups = 5, runs = 21, longest_ms = 5000;
  const auto is_pending = [] { return cxo::specialization_pending(stream().get_device()); };
  std::chrono::steady_clock::time_point began;
  int launches = 0;
  const auto time = [&] {
    reset();
    const cxo::event start = stream().record_timed();
    launch();
    const auto ms = float(1000 * stream().record_timed().seconds_since(start));
    ++launches;
    if (is_pending()) {
      const auto took = std::chrono::steady_clock::now() - began;
      settled.warm_up_ms = std::chrono::duration<double, std::milli>(took).count();
      settled.launches = launches;
    }
    return ms;
  };
  const auto median = [&] {
    float times[runs];
    std::ranges::generate(times, time);
    std::ranges::sort(times);
    return times[runs / 2];
  };

  // Nothing asks for specialisation. After the baselines' launches, more follow until it has ended.
  stream().sync();
  // The trials of the kernels that made the data lapse first.
  while (is_pending())
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  began = std::chrono::steady_clock::now();
  settled = {};
  for (int run = 0; run < warm_ups; ++run)
    time();
  const float first = median();
  while (is_pending() && settled.warm_up_ms < longest_ms)
    time();
  settled.ms = median();
  return first;
}

std::vector<size_t> sample(size_t size, size_t samples) {
  const int gap = int(size / samples);
  if (gap <= 1)
    return {};
  // Steps vary so that the samples do not line up with rows or blocks.
  Random random(0);
  std::vector<size_t> chosen;
  chosen.reserve(size / gap + size / gap / 8);
  for (size_t i = 0; i < size - 1; i += random.uniform(1, 2 * gap - 1))
    chosen.push_back(i);
  chosen.push_back(size - 1);
  return chosen;
}

// A sum of one term for each word and its place, so that it does not depend on the number of cores.
void digest(std::span<const std::byte> result) {
  std::atomic<uint64_t> total = 0;
  on_all_cores((result.size() + 7) / 8, [&](size_t first, size_t last) {
    uint64_t sum = 0;
    for (size_t i = first; i < last; ++i) {
      uint64_t word = 0;
      if (8 * i + 8 <= result.size())
        std::memcpy(&word, &result[8 * i], 8);
      else
        std::memcpy(&word, &result[8 * i], result.size() % 8);
      word = (word + i) * 0x9e3779b97f4a7c15;
      sum += (word ^ word >> 32) * (2 * i + 1);
    }
    total += sum;
  });
  results_hash = results_hash * 31 + total;
}

void print_mismatch(size_t index, double got, double want) {
  std::fprintf(stderr, "element %zu is %.9g, expected %.9g\n", index, got, want);
}

int report(const char *name, float ms, bool ok) {
  std::printf("%s %.4f hash=%016" PRIx64 " settled=%.4f ms=%.0f launches=%d\n", name, ms,
              results_hash, settled.ms, settled.warm_up_ms, settled.launches);
  std::fflush(stdout);
  results_hash = 0;
  if (!ok)
    std::fprintf(stderr, "%s: result differs from the CPU reference\n", name);
  return ok ? 0 : 1;
}

int main(int argc, char **argv) {
  std::vector<std::string> names(argv + 1, argv + argc);
  for (const std::string &name : names) {
    if (!ports().contains(name)) {
      std::fprintf(stderr, "error: this program has no port '%s'\n", name.c_str());
      return 2;
    }
  }
  if (names.empty())
    for (const auto &[name, run] : ports())
      names.push_back(name);

  int status = 0;
  for (const std::string &name : names) {
    try {
      status |= ports()[name]();
    } catch (const std::exception &error) {
      std::fprintf(stderr, "%s: %s\n", name.c_str(), error.what());
      status = 1;
    }
  }
  return status;
}
