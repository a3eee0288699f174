// Runs the ports that are linked in, or those of them that the arguments name.
#include "port.hpp"

#include "runtime/Access.h"
#include "runtime/cuda/CudaStream.h"

#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <dlfcn.h>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <thread>

namespace {

std::map<std::string, int (*)()> &ports() {
  static std::map<std::string, int (*)()> all;
  return all;
}

uint64_t results_hash = 0;

template <class... Args> void driver(const char *name, Args... args) {
  static void *const library = dlopen("libcuda.so.1", RTLD_NOW);
  if (!stream().get_device().is_gpu())
    throw std::runtime_error("the ports are timed only on a GPU");
  if (reinterpret_cast<int (*)(Args...)>(dlsym(library, name))(args...) != 0)
    throw std::runtime_error(std::string(name) + " failed");
}

void *native_stream() {
  return static_cast<cxo::rt::cuda::CudaStream &>(cxo::detail::access::get(stream())).handle();
}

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
  driver("cuMemsetD8Async", device, value, bytes, native_stream());
}

void copy_bytes(void *device, const void *from_device, size_t bytes) {
  driver("cuMemcpyDtoDAsync_v2", device, from_device, bytes, native_stream());
}

float median_ms(const std::function<void()> &reset, const std::function<void()> &launch) {
  constexpr int warm_ups = 5, runs = 21;
  void *start = nullptr, *stop = nullptr;
  driver("cuEventCreate", &start, 0U);
  driver("cuEventCreate", &stop, 0U);
  float times[runs];
  for (int run = -warm_ups; run < runs; ++run) {
    reset();
    driver("cuEventRecord", start, native_stream());
    launch();
    driver("cuEventRecord", stop, native_stream());
    stream().sync();
    if (run >= 0)
      driver("cuEventElapsedTime", &times[run], start, stop);
  }
  std::sort(times, times + runs);
  return times[runs / 2];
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
  std::printf("%s %.4f hash=%016" PRIx64 "\n", name, ms, results_hash);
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
