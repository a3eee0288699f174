// The modes of <cxo/fp.hpp>: their spelling in PTX, and their meaning in software.
#pragma once

#include <cxo/detail/simt.hpp>
#include <cxo/detail/text.hpp>
#include <cxo/half.hpp>

#include <limits>

namespace cxo::fp {

// Combined with `|`: at most one rounding, and any of the rest that an operation takes.
enum class mode : unsigned {
  nearest = 0, // ties go to the even neighbour
  toward_zero = 1U << 0,
  down = 1U << 1,
  up = 1U << 2,
  nearest_away = 1U << 3,  // ties go away from zero
  flush = 1U << 4,         // subnormal operands and results become zeros of their sign
  unit = 1U << 5,          // the result is clamped to [0, 1], and a NaN becomes 0
  relu = 1U << 6,          // a negative result becomes 0
  finite = 1U << 7,        // a result that is too large becomes the largest number
  propagate_nan = 1U << 8, // a NaN wins over a number
  xor_sign = 1U << 9,      // magnitudes are compared, and the result has the product's sign
};
using enum mode;

constexpr mode operator|(mode a, mode b) noexcept {
  return static_cast<mode>(static_cast<unsigned>(a) | static_cast<unsigned>(b));
}

} // namespace cxo::fp

namespace cxo::detail {

inline constexpr fp::mode directed = fp::toward_zero | fp::down | fp::up;

consteval bool has(fp::mode mode, fp::mode any_of) {
  return (static_cast<unsigned>(mode) & static_cast<unsigned>(any_of)) != 0;
}

consteval bool is_within(fp::mode mode, fp::mode allowed) {
  const unsigned rounding = static_cast<unsigned>(mode) & 15;
  return (mode | allowed) == allowed && (rounding & (rounding - 1)) == 0 &&
         !(has(mode, fp::unit) && has(mode, fp::relu));
}

consteval direction direction_of(fp::mode mode) {
  return has(mode, fp::toward_zero)    ? direction::toward_zero
         : has(mode, fp::down)         ? direction::down
         : has(mode, fp::up)           ? direction::up
         : has(mode, fp::nearest_away) ? direction::nearest_away
                                       : direction::nearest;
}

consteval const char *rounding_name(fp::mode mode) {
  const char *const names[] = {".rn", ".rz", ".rm", ".rp", ".rna"};
  return names[static_cast<int>(direction_of(mode))];
}

consteval auto modifier_names(fp::mode mode) {
  return join(when(has(mode, fp::flush), ".ftz"), when(has(mode, fp::unit), ".sat"),
              when(has(mode, fp::relu), ".relu"), when(has(mode, fp::finite), ".satfinite"),
              when(has(mode, fp::propagate_nan), ".NaN"),
              when(has(mode, fp::xor_sign), ".xorsign.abs"));
}

template <class T> inline constexpr bits_of<T> sign_bit = bits_of<T>{1} << (8 * sizeof(T) - 1);

template <class T> CXO_INLINE constexpr bool is_negative(T value) noexcept {
  return (detail::bit_cast<bits_of<T>>(value) & sign_bit<T>) != 0;
}

template <class T> CXO_INLINE constexpr T with_sign(T value, bool negative) noexcept {
  return detail::bit_cast<T>(static_cast<bits_of<T>>(
      (detail::bit_cast<bits_of<T>>(value) & (sign_bit<T> - 1)) | (negative ? sign_bit<T> : 0)));
}

template <class T> CXO_INLINE constexpr bool is_nan(T value) noexcept {
  return value != value; // NOLINT(misc-redundant-expression)
}

template <fp::mode Mode, class T> CXO_INLINE constexpr T flushed(T value) noexcept {
  if constexpr (has(Mode, fp::flush)) {
    constexpr T smallest = std::numeric_limits<T>::min();
    if (detail::with_sign(value, false) < smallest)
      return detail::with_sign(T{}, detail::is_negative(value));
  }
  return value;
}

// What the modes do to a result after it is rounded.
template <fp::mode Mode, class T> CXO_INLINE constexpr T finished(T value) noexcept {
  if constexpr (has(Mode, fp::unit))
    value = value > 1 ? T(1) : value > 0 ? value : T{};
  if constexpr (has(Mode, fp::relu))
    value = value <= 0 ? T{} : value;
  return detail::flushed<Mode>(value);
}

} // namespace cxo::detail
