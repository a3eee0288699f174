// Conversions with a mode: by an instruction where the GPU has one, and otherwise in software.
#pragma once

#include <cxo/detail/assembly.hpp>
#include <cxo/detail/float_mode.hpp>
#include <cxo/half.hpp>

#include <cstdint>
#include <limits>
#include <type_traits>

namespace cxo::detail {

template <class T>
concept wide_float = std::is_same_v<T, float> || std::is_same_v<T, double>;

template <class T>
concept wide_integer = std::is_integral_v<T> && (sizeof(T) == 4 || sizeof(T) == 8);

template <class T> consteval auto number_name() {
  if constexpr (std::is_integral_v<T>)
    return join(std::is_signed_v<T> ? ".s" : ".u", 8 * sizeof(T));
  else
    return join(".", float_name<T>);
}

// Whether one `cvt` takes a `float`, or two, to To in this mode.
template <class To, fp::mode Mode> consteval bool may_have_cvt() {
  constexpr fp::mode extras = fp::relu | fp::finite;
  if (std::is_same_v<To, tfloat32>)
    return is_within(Mode, fp::toward_zero | extras) ||
           is_within(Mode, fp::nearest_away | fp::finite);
  return eight_bit_float<To> ? is_within(Mode, extras)
                             : sixteen_bit_float<To> && is_within(Mode, fp::toward_zero | extras);
}

template <class To, fp::mode Mode> CXO_INLINE constexpr bool has_cvt() noexcept {
  if constexpr (eight_bit_float<To>)
    return use_fp8_instruction();
  constexpr bool late = std::is_same_v<To, tfloat32> && !has(Mode, fp::nearest_away);
  constexpr bool finite = has(Mode, fp::finite);
  if (!use_instruction_of(!late ? "80" : finite ? "100" : "90"))
    return false;
  if (finite)
    __cxo_require("a saturating conversion", "80", 81);
  return true;
}

template <class To, fp::mode Mode> consteval auto cvt_opcode() {
  return join("cvt", rounding_name(Mode),
              modifier_names(eight_bit_float<To> ? Mode | fp::finite : Mode), ".", float_name<To>);
}

template <class To, fp::mode Mode> CXO_INLINE constexpr To narrow_from(float value) noexcept {
  if constexpr (may_have_cvt<To, Mode>()) {
    if (has_cvt<To, Mode>()) {
      if constexpr (sizeof(To) == 1)
        return To::from_bits(static_cast<std::uint8_t>(
            compute<std::uint16_t, join(cvt_opcode<To, Mode>(), "x2.f32 %0, %1, %1;")>(value)));
      else
        return compute<To, join(cvt_opcode<To, Mode>(), ".f32 %0, %1;")>(value);
    }
  }
  return finished<Mode>(To::from_bits(
      format_of<To>::encode(value, direction_of(Mode), has(Mode, fp::finite) || sizeof(To) == 1)));
}

// Moves `rounded` to its neighbour if it lies on the wrong side of the exact value. `error` has the
// sign of the exact value less `rounded`.
template <direction To, class T> CXO_INLINE constexpr T redirected(T rounded, int error) noexcept {
  const bool negative = is_negative(rounded);
  const int wanted = To == direction::up || (To == direction::toward_zero && negative) ? 1 : -1;
  if (To == direction::nearest || error != wanted)
    return rounded;
  const auto bits = detail::bit_cast<bits_of<T>>(rounded);
  return detail::bit_cast<T>((error > 0) != negative ? bits + 1 : bits - 1);
}

template <class To, direction Direction, class From>
CXO_INLINE constexpr To round_to_float(From value) noexcept {
  const auto rounded = static_cast<To>(value);
  // An integer may round to just beyond its type.
  if (std::is_integral_v<From> && rounded >= static_cast<To>(std::numeric_limits<From>::max()) &&
      std::numeric_limits<From>::digits > std::numeric_limits<To>::digits)
    return redirected<Direction>(rounded, -1);
  const auto back = static_cast<From>(rounded);
  return redirected<Direction>(rounded, value < back ? -1 : value > back ? 1 : 0);
}

template <class To, direction Direction> CXO_INLINE constexpr To round_to_integer(double value) {
  using limits = std::numeric_limits<To>;
  if (value <= static_cast<double>(limits::min()))
    return limits::min();
  if (value >= static_cast<double>(limits::max()))
    return limits::max();
  const auto whole = static_cast<To>(value);
  const double rest = value - static_cast<double>(whole);
  const bool to_even = Direction == direction::nearest;
  const bool odd = whole % 2 != 0;
  if (to_even ? rest > 0.5 || (rest == 0.5 && odd) : Direction == direction::up && rest > 0)
    return whole + 1;
  if (to_even ? rest < -0.5 || (rest == -0.5 && odd) : Direction == direction::down && rest < 0)
    return whole - 1;
  return whole;
}

template <class To, fp::mode Mode, class From>
CXO_INLINE constexpr To convert(From value) noexcept {
  if constexpr (is_narrow_float<To>) {
    static_assert(is_within(Mode, directed | fp::nearest_away | fp::relu | fp::finite),
                  "a conversion to a narrow float takes a rounding, relu and finite");
    if constexpr (Mode == fp::nearest)
      return To(value);
    else if constexpr (is_narrow_float<From>)
      return narrow_from<To, Mode>(value);
    else
      return narrow_from<To, Mode>(sticky_float(value));
  } else if constexpr (is_narrow_float<From>) {
    return detail::convert<To, Mode>(static_cast<float>(value));
  } else {
    static_assert(is_within(Mode, directed), "this conversion takes only a rounding direction");
    static_assert((wide_float<To> && (wide_float<From> || wide_integer<From>)) ||
                      (wide_integer<To> && wide_float<From>),
                  "convert takes floats to floats, and floats to or from 32- and 64-bit integers");
    if constexpr (wide_float<To> && wide_float<From> && sizeof(To) >= sizeof(From)) {
      return value;
    } else {
      if (use_instruction())
        return compute<To, join("cvt", rounding_name(Mode), when(wide_integer<To>, "i"),
                                number_name<To>(), number_name<From>(), " %0, %1;")>(value);
      if constexpr (wide_float<To>)
        return round_to_float<To, direction_of(Mode)>(value);
      else if (is_nan(value))
        return static_cast<To>(sizeof(To) == 4 && sizeof(From) == 4 ? 0 : sign_bit<To>);
      else
        return round_to_integer<To, direction_of(Mode)>(value);
    }
  }
}

template <class To, fp::mode Mode, class From>
CXO_INLINE constexpr vec<To, 2> convert_pair(vec<From, 2> pair) noexcept {
  using result = vec<To, 2>;
  if constexpr (sizeof(To) <= 2 && may_have_cvt<To, Mode>() && std::is_same_v<From, float>) {
    if (has_cvt<To, Mode>())
      return compute<result, join(cvt_opcode<To, Mode>(), "x2.f32 %0, %2, %1;")>(pair.elements[0],
                                                                                 pair.elements[1]);
  } else if constexpr (eight_bit_float<To> && may_have_cvt<To, Mode>() &&
                       std::is_same_v<From, half>) {
    if (has_cvt<To, Mode>())
      return compute<result, join(cvt_opcode<To, Mode>(), "x2.f16x2 %0, %1;")>(pair);
  } else if constexpr (eight_bit_float<From> && std::is_same_v<To, half> &&
                       is_within(Mode, fp::relu)) {
    if (use_fp8_instruction())
      return compute<result, join("cvt.rn", modifier_names(Mode), ".f16x2.", float_name<From>,
                                  "x2 %0, %1;")>(pair);
  } else if constexpr (eight_bit_float<From> && !std::is_same_v<To, half>) {
    if (use_fp8_instruction())
      return detail::convert_pair<To, Mode>(detail::convert_pair<half, fp::nearest>(pair));
  }
  return {detail::convert<To, Mode>(pair.elements[0]), detail::convert<To, Mode>(pair.elements[1])};
}

} // namespace cxo::detail
