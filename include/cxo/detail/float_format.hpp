// Floating-point formats narrower than `float`, and conversions between the two in software.
#pragma once

#include <cxo/detail/simt.hpp>

#include <cstdint>
#include <type_traits>

namespace cxo::detail {

// What the largest exponent holds besides numbers.
enum class specials { infinities_and_nans, one_nan, none };

namespace types {

// A sign, an exponent and a mantissa, above `Padding` unused bits.
template <class Bits, unsigned Exponent, unsigned Mantissa, specials Specials, unsigned Padding = 0>
struct float_format {
  using bits = Bits;

  static constexpr unsigned mantissa = Mantissa;
  static constexpr int bias = (1 << (Exponent - 1)) - 1;
  static constexpr bool has_infinity = Specials == specials::infinities_and_nans;
  static constexpr bool has_nan = Specials != specials::none;

  // These leave the padding out.
  static constexpr std::uint32_t sign = 1U << (Exponent + Mantissa);
  static constexpr std::uint32_t infinity = sign - (1U << Mantissa);
  static constexpr std::uint32_t nan = sign - 1;
  static constexpr std::uint32_t largest = has_infinity ? infinity - 1 : has_nan ? nan - 1 : nan;

  CXO_INLINE static constexpr Bits padded(std::uint32_t code) noexcept {
    return static_cast<Bits>(code << Padding);
  }

  // With `finite`, or in a format with no infinity, what is too large becomes the largest number.
  static constexpr Bits encode(float value, direction to, bool finite) noexcept {
    const auto source = bit_cast<std::uint32_t>(value);
    const bool negative = source >> 31 != 0;
    const std::uint32_t magnitude = source & 0x7fffffff;
    if (magnitude > 0x7f800000)
      return padded(nan);

    const int source_exponent = static_cast<int>(magnitude >> 23);
    const int exponent = (source_exponent ? source_exponent : 1) - 127 + bias;
    const std::uint32_t significand = (magnitude & 0x7fffff) | (source_exponent ? 0x800000 : 0);
    const int excess = 23 - static_cast<int>(Mantissa) + (exponent < 1 ? 1 - exponent : 0);
    const int dropped = excess < 25 ? excess : 25;
    const std::uint32_t rest = significand & ((1U << dropped) - 1);
    const std::uint32_t tie = 1U << (dropped - 1);

    // The leading one, and any carry of the rounding, add to the exponent.
    std::uint32_t code = (exponent < 1 ? 0 : static_cast<std::uint32_t>(exponent - 1) << Mantissa) +
                         (significand >> dropped);
    const bool outward = to == (negative ? direction::down : direction::up);
    const bool nearest = to == direction::nearest || to == direction::nearest_away;
    if (nearest ? rest > tie || (rest == tie && (to == direction::nearest_away || code % 2 != 0))
                : outward && rest != 0)
      ++code;

    if (code > largest) {
      const bool overflows = nearest || outward || magnitude == 0x7f800000;
      code = has_infinity && !finite && overflows ? infinity : largest;
    }
    return padded(negative ? code | sign : code);
  }

  CXO_INLINE static constexpr float decode(Bits stored) noexcept {
    const std::uint32_t code = stored >> Padding;
    if constexpr (Exponent == 8)
      return bit_cast<float>(code << (23 - Mantissa));
    const std::uint32_t magnitude = code & (sign - 1);
    std::uint32_t result = (magnitude << (23 - Mantissa)) + (std::uint32_t{127 - bias} << 23);
    if (magnitude > largest)
      result = has_infinity && magnitude == infinity ? 0x7f800000 : 0x7fc00000;
    else if (magnitude < 1U << Mantissa)
      result = bit_cast<std::uint32_t>(static_cast<float>(magnitude) * subnormal_unit());
    return bit_cast<float>((code & sign) != 0 ? result | 0x80000000 : result);
  }

private:
  CXO_INLINE static constexpr float subnormal_unit() noexcept {
    return bit_cast<float>(static_cast<std::uint32_t>(128 - bias - static_cast<int>(Mantissa))
                           << 23);
  }
};

struct f16_format : float_format<std::uint16_t, 5, 10, specials::infinities_and_nans> {};
struct bf16_format : float_format<std::uint16_t, 8, 7, specials::infinities_and_nans> {};
struct tf32_format : float_format<std::uint32_t, 8, 10, specials::infinities_and_nans, 13> {};
struct e4m3_format : float_format<std::uint8_t, 4, 3, specials::one_nan> {};
struct e5m2_format : float_format<std::uint8_t, 5, 2, specials::infinities_and_nans> {};
struct e2m3_format : float_format<std::uint8_t, 2, 3, specials::none> {};
struct e3m2_format : float_format<std::uint8_t, 3, 2, specials::none> {};
struct e2m1_format : float_format<std::uint8_t, 2, 1, specials::none> {};

} // namespace types

// The neighbour of `rounded` whose last bit is set, unless it is exact. Rounding that again, to at
// least two bits fewer, gives what rounding the exact value would have. `error` has the sign of the
// exact value less `rounded`.
template <class T, class Error> CXO_INLINE constexpr T to_odd(T rounded, Error error) noexcept {
  if (!(error < 0 || error > 0))
    return rounded;
  const auto bits = bit_cast<bits_of<T>>(rounded);
  const bool too_large = rounded != 0 && (error < 0) == (rounded > 0);
  return bit_cast<T>(static_cast<bits_of<T>>((bits - too_large) | 1));
}

// A `float` that rounds to any narrower format as `value` does.
template <class T> CXO_INLINE constexpr float sticky_float(T value) noexcept {
  if constexpr (std::is_same_v<T, float> || sizeof(T) <= 2) {
    return static_cast<float>(value);
  } else if constexpr (std::is_floating_point_v<T>) {
    const auto rounded = static_cast<float>(value);
    return to_odd(rounded, value < rounded ? -1 : value > rounded ? 1 : 0);
  } else {
    const auto bits = static_cast<std::make_unsigned_t<T>>(value);
    const bool negative = value < T{};
    auto magnitude = negative ? 0 - bits : bits;
    if (const int excess = 40 - __builtin_clzll(magnitude | 1); excess > 0)
      magnitude = (magnitude >> excess | (magnitude >> excess << excess != magnitude)) << excess;
    return negative ? -static_cast<float>(magnitude) : static_cast<float>(magnitude);
  }
}

// The same for `a * b + c`, where the product is exact in a `double`.
CXO_INLINE constexpr float sticky_fma(double a, double b, double c) noexcept {
  const double product = a * b;
  const double sum = product + c;
  const double c_part = sum - product;
  return sticky_float(to_odd(sum, (product - (sum - c_part)) + (c - c_part)));
}

} // namespace cxo::detail
