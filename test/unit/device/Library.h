// Access to the device library's functions, and inputs to try them on.
#pragma once

#include <gtest/gtest.h>

#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>
#include <random>
#include <string>
#include <vector>

/// The device library's function with the name and type of the host's.
#define DEVICE(Name) cxo::test::function<decltype(Name)>(#Name)

namespace cxo::test {

using U128 = unsigned __int128;
using I128 = __int128;

/// Throws if the library lacks it.
void *deviceSymbol(const std::string &Name);
void *hostSymbol(const std::string &Name);

template <class F> F *function(const std::string &Name) {
  return reinterpret_cast<F *>(deviceSymbol(Name));
}

template <class F> struct Both {
  F *Device;
  F *Host;

  explicit Both(const std::string &Name)
      : Device(function<F>(Name)), Host(reinterpret_cast<F *>(hostSymbol(Name))) {}
};

/// Each piece that the library has written to stdout.
std::vector<std::string> &printed();

/// Seeded alike in every test.
struct Random : std::mt19937_64 { // NOLINT(bugprone-random-generator-seed)
  int between(int Least, int Most) { return Least + int((*this)() % unsigned(Most - Least + 1)); }
  template <class T> T among(std::initializer_list<T> Choices) {
    return Choices.begin()[(*this)() % Choices.size()];
  }

  /// Often with long runs of zeros or ones, which is where carries and ties are.
  std::uint64_t bits() {
    const std::uint64_t Mask = ~std::uint64_t(0) << between(0, 63);
    const std::uint64_t Plain = (*this)();
    return among({Plain, Plain, Plain & Mask, Plain & ~Mask, Plain | Mask, Plain | ~Mask, Mask});
  }

  /// A special value, or a number of any size, or more often a moderate one.
  template <class T> T real() {
    using Limits = std::numeric_limits<T>;
    const T Sign = among({T(1), T(-1)});
    const T Significand = std::ldexp(T(bits() | std::uint64_t(1) << 63), -64);
    switch (between(0, 7)) {
    case 0:
      return std::copysign(
          among({T(0), T(1), T(2), T(0.5), T(3), Limits::infinity(), Limits::quiet_NaN(),
                 Limits::max(), Limits::min(), Limits::denorm_min(), 1 + Limits::epsilon()}),
          Sign);
    case 1:
      return Sign * std::ldexp(Significand, between(Limits::min_exponent - Limits::digits,
                                                    Limits::max_exponent));
    case 2:
      return T(between(-200, 200)) / 4;
    case 3:
      return Sign * std::ldexp(Significand, between(-70, 70));
    default:
      return Sign * std::ldexp(Significand, between(-3, 5));
    }
  }

  std::string text(const std::string &Alphabet, int Longest) {
    std::string Text(std::size_t(between(0, Longest)), ' ');
    for (char &C : Text)
      C = Alphabet[(*this)() % Alphabet.size()];
    return Text;
  }
};

/// The bytes of a value, without a long double's padding.
template <class T> U128 bitsOf(T X) {
  U128 Bits = 0;
  std::memcpy(&Bits, &X, std::is_same_v<T, long double> ? 10 : sizeof(T));
  return Bits;
}

std::string show(long double X);

/// In units of the last place of `Expected`. Infinite where the kinds of the values differ, or the
/// signs of zeros.
template <class T> double ulps(T Actual, T Expected) {
  using Limits = std::numeric_limits<T>;
  if (std::isnan(Actual) || std::isnan(Expected))
    return std::isnan(Actual) && std::isnan(Expected) ? 0 : INFINITY;
  if (Actual == Expected)
    return std::signbit(Actual) == std::signbit(Expected) ? 0 : INFINITY;
  if (std::isinf(Actual) || std::isinf(Expected))
    return INFINITY;
  const int Exponent = std::max(std::ilogb(Expected), Limits::min_exponent - 1);
  return double(std::ldexp(std::abs(Actual - Expected), Limits::digits - 1 - Exponent));
}

template <class T> constexpr const char *Suffix = "";
template <> inline constexpr const char *Suffix<float> = "f";
template <> inline constexpr const char *Suffix<long double> = "l";

using Reals = testing::Types<float, double, long double>;

} // namespace cxo::test
