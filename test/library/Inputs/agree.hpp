// Runs one function in each thread of a kernel and on the host, and compares what they note.
#pragma once

#include <cxo/cxo.hpp>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <limits>
#include <map>
#include <string_view>
#include <type_traits>
#include <vector>

// Notes a value that must equal the host's. All NaNs count as equal.
#define SAME(...) t.note(#__VA_ARGS__, (__VA_ARGS__))
// Notes a real number that must be within so many units in the last place of the host's.
#define NEAR(ulps, ...) t.note(#__VA_ARGS__, (__VA_ARGS__), {ulps})

namespace agree {

struct tolerance {
  double ulps = 0;
  double absolute = 0;
};

struct entry {
  std::uint64_t bytes[2];
};

template <class T> bool within(T actual, T expected, tolerance allowed) {
  using limits = std::numeric_limits<T>;
  if (std::isnan(actual) || std::isnan(expected))
    return std::isnan(actual) && std::isnan(expected);
  // Infinity is one step past the largest number.
  if (std::isinf(actual) && std::isfinite(expected) && allowed.ulps >= 1)
    return within(std::copysign(limits::max(), actual), expected, {allowed.ulps - 1});
  if (actual == expected)
    return std::signbit(actual) == std::signbit(expected) || allowed.absolute > 0;
  const int exponent = std::max(std::ilogb(expected), limits::min_exponent - 1);
  const T distance = std::abs(actual - expected);
  return std::isfinite(expected) &&
         (distance <= allowed.absolute ||
          std::ldexp(distance, limits::digits - 1 - exponent) <= allowed.ulps);
}

// Seeded inputs, made without floating-point arithmetic that a device might round otherwise.
class inputs {
public:
  explicit inputs(std::uint64_t seed) : state_(seed << 32) {}

  std::uint64_t bits() {
    std::uint64_t x = state_ += 0x9e3779b97f4a7c15;
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
    x = (x ^ x >> 27) * 0x94d049bb133111eb;
    return x ^ x >> 31;
  }

  int between(int least, int most) { return least + int(bits() % unsigned(most - least + 1)); }

  // A special value, or any bit pattern, or more often a moderate number.
  template <class T> [[gnu::noinline]] T real() {
    using limits = std::numeric_limits<T>;
    static constexpr T special[] = {0,
                                    1,
                                    0.5,
                                    2,
                                    limits::infinity(),
                                    limits::quiet_NaN(),
                                    limits::max(),
                                    limits::min(),
                                    limits::denorm_min(),
                                    0x1p31,
                                    0x1p63};
    const T sign = between(0, 1) ? 1 : -1;
    switch (between(0, 7)) {
    case 0:
      return sign * special[between(0, int(std::size(special)) - 1)];
    case 1:
      if constexpr (sizeof(T) == 4)
        return sign * __builtin_bit_cast(float, std::uint32_t(bits() % 0x7f800000));
      else
        return sign * __builtin_bit_cast(double, bits() % 0x7ff0000000000000);
    case 2:
      return T(between(-200, 200)) / 4;
    default:
      const T significand = sign * T(bits());
      return significand * T(0x1p-66) * T(1 << between(0, 7));
    }
  }

private:
  std::uint64_t state_;
};

template <class Self> struct noter : inputs {
  using inputs::inputs;

  // Takes numbers, strings, complex numbers and ranges.
  template <class T> void note(const char *what, const T &value, tolerance allowed = {}) {
    if constexpr (std::is_arithmetic_v<T>) {
      static_cast<Self *>(this)->compare(what, value, value, allowed);
    } else if constexpr (std::is_enum_v<T>) {
      note(what, std::int64_t(value));
    } else if constexpr (std::is_convertible_v<T, std::string_view>) {
      note(what, digest(std::string_view(value)));
    } else if constexpr (requires { value.imag(); }) {
      note(what, value.real(), allowed);
      note(what, value.imag(), allowed);
    } else {
      note(what, digest(value));
    }
  }

  template <class Range> static std::uint64_t digest(const Range &range) {
    std::uint64_t sum = 1;
    for (const auto &element : range)
      sum = sum * 0x100000001b3 + std::uint64_t(element);
    return sum;
  }
};

struct device_thread : noter<device_thread> {
  static constexpr bool on_host = false;
  cxo::slice<entry> log;
  std::size_t next;

  device_thread(std::size_t index, std::size_t notes, cxo::slice<entry> log)
      : noter(index), log(log), next(index * notes) {}

  template <class T> [[gnu::noinline]] void compare(const char *, T value, T, tolerance) {
    __builtin_memcpy(&log[next++], &value, sizeof(T));
  }
};

struct host_thread : noter<host_thread> {
  static constexpr bool on_host = true;
  std::size_t index;
  // Null while notes are only being counted.
  const entry *log = nullptr;
  std::map<std::string_view, int> *failures = nullptr;
  std::size_t notes = 0;

  explicit host_thread(std::size_t index) : noter(index), index(index) {}

  // The device must have the host's value, or one near enough to `ideal`.
  template <class T>
  [[gnu::noinline]] void compare(const char *what, T host, T ideal, tolerance allowed) {
    ++notes;
    if (!log)
      return;
    T device;
    __builtin_memcpy(&device, &log[notes - 1], sizeof(T));
    bool agrees = device == host;
    if constexpr (std::is_floating_point_v<T>)
      agrees = within(device, host, {}) || within(device, ideal, allowed);
    if (!agrees && ++(*failures)[what] <= 3)
      std::printf("thread %zu, note %zu, %zu bytes: %s is %.21Lg, not %.21Lg\n", index, notes,
                  sizeof(T), what, static_cast<long double>(device),
                  static_cast<long double>(ideal));
  }
};

template <class Probe>
[[cxo::kernel]] void run_probe(std::size_t threads, std::size_t notes, cxo::slice<entry> log) {
  const std::size_t index = cxo::thread::index_1d();
  if (index < threads) {
    device_thread thread(index, notes, log);
    Probe{}(thread);
  }
}

// `Probe` is a generic lambda. Returns the program's exit status.
template <class Probe> int run(std::size_t threads, Probe probe) {
  std::size_t notes = 0;
  for (std::size_t index = 0; index < threads; ++index) {
    host_thread thread(index);
    probe(thread);
    notes = std::max(notes, thread.notes);
  }

  cxo::stream stream;
  auto buffer = cxo::buffer<entry>::zeroed(stream, threads * notes);
  cxo::launch<run_probe<Probe>>(stream, cxo::launch_config::for_elements(threads), threads, notes,
                                buffer);
  const std::vector<entry> log = buffer.to_vector(stream);

  std::map<std::string_view, int> failures;
  for (std::size_t index = 0; index < threads; ++index) {
    host_thread thread(index);
    thread.log = &log[index * notes];
    thread.failures = &failures;
    probe(thread);
  }
  std::printf("%zu threads, %zu notes each, %zu expressions wrong\n", threads, notes,
              failures.size());
  return notes == 0 || !failures.empty();
}

} // namespace agree
