// Runs a function in each thread of a launch, and compares what it returns with a host reference.
#pragma once

#include <cxo/cxo.hpp>

#include <array>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <limits>
#include <string>
#include <vector>

namespace test {

using std::int32_t, std::int64_t, std::uint16_t, std::uint32_t, std::uint64_t, std::uint8_t;

inline unsigned checks = 0, failures = 0;

inline cxo::stream &queue() {
  static cxo::stream shared;
  return shared;
}

// Scatters the bits of `x`.
constexpr uint32_t hash(uint32_t x) {
  x = (x + 0x9e3779b9) * 0x85ebca6b;
  x = (x ^ x >> 15) * 0xc2b2ae35;
  return x ^ x >> 16;
}
constexpr uint64_t hash64(uint32_t x) { return uint64_t{hash(~x)} << 32 | hash(x); }

template <class F> auto tabulate(std::size_t count, F at) {
  std::vector<decltype(at(0U))> values;
  values.reserve(count);
  for (unsigned i = 0; i < count; ++i)
    values.push_back(at(i));
  return values;
}

template <class T, class... Values> constexpr auto all_as(Values... values) {
  return std::array<T, sizeof...(Values)>{static_cast<T>(values)...};
}
constexpr auto words(auto... values) { return all_as<uint32_t>(values...); }

// Zeros must have the same sign, and any two NaNs are alike.
template <class T> bool alike(const T &a, const T &b) {
  if constexpr (requires { a.begin(); }) {
    for (std::size_t i = 0; i < a.size(); ++i)
      if (!alike(a[i], b[i]))
        return false;
    return true;
  } else if constexpr (std::numeric_limits<T>::has_quiet_NaN) {
    return (a != a && b != b) || std::memcmp(&a, &b, sizeof(T)) == 0; // NOLINT: bits are meant
  } else {
    return a == b;
  }
}

template <class T> std::string show(const T &value) {
  std::string text;
  char piece[40];
  if constexpr (requires { value.begin(); }) {
    for (const auto &element : value)
      text += (text.empty() ? "" : " ") + show(element);
  } else if constexpr (std::is_integral_v<T>) {
    text = std::to_string(value);
  } else if constexpr (std::is_convertible_v<T, double>) {
    std::snprintf(piece, sizeof piece, "%a", static_cast<double>(value));
    text = piece;
  } else {
    for (std::size_t i = 0; i < sizeof(T); ++i) {
      std::snprintf(piece, sizeof piece, "%02x", reinterpret_cast<const uint8_t *>(&value)[i]);
      text += piece;
    }
  }
  return text;
}

inline void expect(const std::string &name, bool holds) {
  ++checks;
  if (!holds) {
    ++failures;
    std::printf("FAILED %s\n", name.c_str());
    // A later kernel may stop the GPU, and the program with it.
    std::fflush(stdout);
  }
}

template <class T, class Reference>
void expect_each(const std::string &name, const std::vector<T> &got, Reference reference) {
  unsigned wrong = 0;
  for (unsigned i = 0; i < got.size(); ++i)
    if (const T wanted = static_cast<T>(reference(i)); !alike(got[i], wanted) && ++wrong <= 3)
      std::printf("%s [%u]\n  got    %s\n  wanted %s\n", name.c_str(), i, show(got[i]).c_str(),
                  show(wanted).c_str());
  expect(name + ": " + std::to_string(wrong) + " wrong", wrong == 0 && !got.empty());
}

template <class T> cxo::buffer<T> upload(const std::vector<T> &values) {
  return cxo::buffer<T>::from_host(queue(), values);
}

// What `function(i, slices...)` returns in each thread `i`. Each slice is a copy of one input.
template <class Function, class... In>
auto results(const cxo::launch_config &config, Function function,
             const std::vector<In> &...inputs) {
  using T = decltype(function(0U, cxo::slice<In>()...));
  const auto volume = [](cxo::dim3 d) { return std::size_t{d.x} * d.y * d.z; };
  auto out = cxo::buffer<T>::zeroed(queue(), volume(config.grid) * volume(config.block));
  [&](cxo::buffer<In>... copies) {
    cxo::launch(
        queue(), config,
        [function](cxo::slice<T> to, cxo::slice<In>... from) {
          const auto i =
              static_cast<unsigned>(cxo::block::rank() * cxo::block::size() + cxo::thread::rank());
          const T result = function(i, from...);
          to[i] = result;
        },
        out, copies...);
  }(upload(inputs)...);
  return out.to_vector(queue());
}

template <class Function, class Reference, class... In>
void compare(const std::string &name, const cxo::launch_config &config, Function function,
             Reference reference, const std::vector<In> &...inputs) {
  expect_each(name, results(config, function, inputs...), reference);
}

inline cxo::launch_config shape(unsigned blocks, unsigned threads) {
  return {.grid = {blocks}, .block = {threads}};
}

// Prints the error of a launch that must fail.
template <class Kernel, class... Args>
void print_error(const cxo::launch_config &config, Kernel kernel, Args &&...args) {
  try {
    cxo::launch(queue(), config, kernel, args...);
    queue().sync();
    std::puts("no error");
  } catch (const cxo::error &error) {
    std::puts(error.what());
  }
}

// What `main` returns.
inline int summary() {
  std::printf("%u of %u checks failed\n", failures, checks);
  return failures != 0 || checks == 0;
}

} // namespace test
