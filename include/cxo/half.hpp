// Floating-point types narrower than `float`.
//
// Each converts to `float` implicitly, and from any number explicitly, to the nearest value with
// ties to even. `half` and `bfloat16` have arithmetic, which rounds after each operation and is
// never fused unasked; a `vec` of them works on two elements at a time. Results are the same on the
// host and on every device, the bits of a NaN aside. <cxo/fp.hpp> has other roundings and
// operations.
#pragma once

#include <cxo/detail/assembly.hpp>
#include <cxo/detail/float_format.hpp>
#include <cxo/detail/simt.hpp>
#include <cxo/vec.hpp>

#include <cstddef>
#include <cstdint>
#include <limits>
#include <type_traits>

namespace cxo {

namespace detail {
namespace types {
template <class Format> class narrow_float;
} // namespace types
using types::narrow_float;
} // namespace detail

using half = detail::narrow_float<detail::types::f16_format>;
using bfloat16 = detail::narrow_float<detail::types::bf16_format>;
// What tensor cores take in place of `float`: its range with the precision of `half`, in 4 bytes.
using tfloat32 = detail::narrow_float<detail::types::tf32_format>;

// Conversions to these give the largest number where they would overflow. Each takes one byte.
using float8_e4m3 = detail::narrow_float<detail::types::e4m3_format>;
using float8_e5m2 = detail::narrow_float<detail::types::e5m2_format>;
using float6_e2m3 = detail::narrow_float<detail::types::e2m3_format>;
using float6_e3m2 = detail::narrow_float<detail::types::e3m2_format>;
using float4_e2m1 = detail::narrow_float<detail::types::e2m1_format>;

namespace detail {

template <class T> inline constexpr bool is_narrow_float = false;
template <class Format> inline constexpr bool is_narrow_float<narrow_float<Format>> = true;

template <class T>
concept sixteen_bit_float = is_narrow_float<T> && sizeof(T) == 2;

template <class T>
concept eight_bit_float = std::is_same_v<T, float8_e4m3> || std::is_same_v<T, float8_e5m2>;

// PTX's name for one element.
template <class T> inline constexpr const char *float_name = ptx_type<T>;
template <> inline constexpr const char *float_name<half> = "f16";
template <> inline constexpr const char *float_name<bfloat16> = "bf16";
template <> inline constexpr const char *float_name<tfloat32> = "tf32";
template <> inline constexpr const char *float_name<float8_e4m3> = "e4m3";
template <> inline constexpr const char *float_name<float8_e5m2> = "e5m2";
template <> inline constexpr const char *float_name<float6_e2m3> = "e2m3";
template <> inline constexpr const char *float_name<float6_e3m2> = "e3m2";
template <> inline constexpr const char *float_name<float4_e2m1> = "e2m1";

template <> inline constexpr const char *ptx_type<half> = "f16";
template <> inline constexpr const char *ptx_type<bfloat16> = "bf16";
template <> inline constexpr const char *ptx_type<vec<half, 2>> = "f16x2";
template <> inline constexpr const char *ptx_type<vec<bfloat16, 2>> = "bf16x2";
template <> inline constexpr bool is_brain_float<bfloat16> = true;
template <> inline constexpr bool is_brain_float<vec<bfloat16, 2>> = true;

CXO_INLINE constexpr bool use_instruction_of(const char *architectures) noexcept {
  return !__builtin_is_constant_evaluated() && __cxo_arch_in(architectures);
}

CXO_INLINE constexpr bool use_fp8_instruction() noexcept {
  if (!use_instruction_of("89"))
    return false;
  __cxo_require("an 8-bit float conversion", "89", 81);
  return true;
}

template <class Format> class types::narrow_float {
public:
  using bits_type = typename Format::bits;

  narrow_float() = default;

  template <class T>
    requires std::is_arithmetic_v<T> && (sizeof(T) <= 8)
  CXO_INLINE constexpr explicit narrow_float(T value) noexcept
      : bits_(narrow(sticky_float(value))) {}

  template <class Other>
  CXO_INLINE constexpr explicit narrow_float(narrow_float<Other> value) noexcept
      : bits_(narrow(value)) {}

  CXO_INLINE static constexpr narrow_float from_bits(bits_type bits) noexcept {
    return detail::bit_cast<narrow_float>(bits);
  }
  CXO_INLINE constexpr bits_type bits() const noexcept { return bits_; }

  CXO_INLINE constexpr operator float() const noexcept {
    if constexpr (std::is_same_v<Format, f16_format>) {
      if (use_instruction_of("70"))
        return compute<float, "cvt.f32.f16 %0, %1;">(bits_);
    } else if constexpr (eight_bit_float<narrow_float>) {
      if (use_fp8_instruction())
        return half::from_bits(static_cast<std::uint16_t>(
            compute<std::uint32_t, join("cvt.rn.f16x2.", float_name<narrow_float>, "x2 %0, %1;")>(
                std::uint16_t{bits_})));
    }
    return Format::decode(bits_);
  }

  CXO_INLINE constexpr narrow_float operator+() const noexcept { return *this; }
  CXO_INLINE constexpr narrow_float operator-() const noexcept {
    return from_bits(static_cast<bits_type>(bits_ ^ Format::padded(Format::sign)));
  }

private:
  CXO_INLINE static constexpr bits_type narrow(float value) noexcept {
    // A cast to `_Float16` or `__bf16` would make unoptimised host code need a recent libgcc.
    if constexpr (std::is_same_v<Format, f16_format>) {
      if (use_instruction_of("70"))
        return compute<bits_type, "cvt.rn.f16.f32 %0, %1;">(value);
    } else if constexpr (std::is_same_v<Format, bf16_format>) {
      if (use_instruction_of("80"))
        return compute<bits_type, "cvt.rn.bf16.f32 %0, %1;">(value);
    } else if constexpr (std::is_same_v<Format, tf32_format>) {
      if (use_instruction_of("90"))
        return compute<bits_type, "cvt.rn.tf32.f32 %0, %1;">(value);
    } else if constexpr (eight_bit_float<narrow_float>) {
      if (use_fp8_instruction())
        return static_cast<bits_type>(
            compute<std::uint16_t, join("cvt.rn.satfinite.", float_name<narrow_float>,
                                        "x2.f32 %0, %1, %1;")>(value));
    }
    return Format::encode(value, direction::nearest, sizeof(bits_type) == 1);
  }

  bits_type bits_;
};

template <class T> struct format_of;
template <class Format> struct format_of<narrow_float<Format>> : Format {};

// One instruction on values of one type, which is a float or a pair of floats.
template <text Opcode, class T, class... Rest>
CXO_INLINE T float_instruction(T first, Rest... rest) noexcept {
  constexpr const char *operands[] = {" %0, %1;", " %0, %1, %2;", " %0, %1, %2, %3;"};
  constexpr const char *type = std::is_same_v<T, vec<float, 2>> ? "f32x2" : ptx_type<T>;
  return detail::compute<T, join(Opcode, ".", type, operands[sizeof...(Rest)])>(first, rest...);
}

// Whether one instruction of `Op` takes two elements.
template <class Op, class T> CXO_INLINE constexpr bool works_in_pairs() noexcept {
  if constexpr (sixteen_bit_float<T>)
    return Op::template packs<T>();
  else if constexpr (std::is_same_v<T, float> && requires { Op::packs_floats(); })
    return Op::packs_floats();
  else
    return false;
}

// Applies `Op::apply` to each element, or where it can, `Op::instruction` to each pair.
template <class Op, class T, std::size_t N, class... Rest>
CXO_INLINE constexpr vec<T, N> in_pairs(vec<T, N> first, Rest... rest) noexcept {
  if constexpr (sizeof(T) <= 4 && N > 1) {
    if (works_in_pairs<Op, T>()) {
      for (std::size_t i = 0; i < N; i += 2) {
        const vec<T, 2> pair =
            Op::instruction(vec<T, 2>{first.elements[i], first.elements[i + 1]},
                            vec<T, 2>{rest.elements[i], rest.elements[i + 1]}...);
        first.elements[i] = pair.elements[0];
        first.elements[i + 1] = pair.elements[1];
      }
      return first;
    }
  }
  for (std::size_t i = 0; i < N; ++i)
    first.elements[i] = Op::apply(first.elements[i], rest.elements[i]...);
  return first;
}

// Through `float`, which has enough bits that rounding twice does no harm.
template <char Sign> struct half_arithmetic {
  template <class T> CXO_INLINE static constexpr bool packs() noexcept {
    return use_instruction_of(is_brain_float<T> ? "90" : "70");
  }
  template <class T> CXO_INLINE static T instruction(T a, T b) noexcept {
    return detail::float_instruction<(Sign == '+'   ? text("add.rn")
                                      : Sign == '-' ? text("sub.rn")
                                                    : text("mul.rn"))>(a, b);
  }
  template <class T> CXO_INLINE static constexpr T apply(T a, T b) noexcept {
    if (packs<T>())
      return instruction(a, b);
    const float x = a, y = b;
    return T(Sign == '+' ? x + y : Sign == '-' ? x - y : x * y);
  }
};

namespace types {

#define CXO_HALF_OPERATOR(op, sign)                                                                \
  template <sixteen_bit_float T> CXO_INLINE constexpr T operator op(T a, T b) noexcept {           \
    return half_arithmetic<sign>::apply(a, b);                                                     \
  }                                                                                                \
  template <class Format, std::size_t N>                                                           \
    requires sixteen_bit_float<narrow_float<Format>>                                               \
  CXO_INLINE constexpr auto operator op(vec<narrow_float<Format>, N> a,                            \
                                        vec<narrow_float<Format>, N> b) noexcept {                 \
    return detail::in_pairs<half_arithmetic<(sign)>>(a, b);                                        \
  }                                                                                                \
  template <sixteen_bit_float T> CXO_INLINE constexpr T &operator op## = (T & a, T b) noexcept {   \
    return a = a op b;                                                                             \
  }
CXO_HALF_OPERATOR(+, '+')
CXO_HALF_OPERATOR(-, '-')
CXO_HALF_OPERATOR(*, '*')
#undef CXO_HALF_OPERATOR

template <sixteen_bit_float T> CXO_INLINE constexpr T operator/(T a, T b) noexcept {
  return T(static_cast<float>(a) / static_cast<float>(b));
}
template <sixteen_bit_float T> CXO_INLINE constexpr T &operator/=(T &a, T b) noexcept {
  return a = a / b;
}

} // namespace types

} // namespace detail
} // namespace cxo

// NOLINTNEXTLINE(bugprone-std-namespace-modification): a specialisation for our own types
template <class Format> class std::numeric_limits<cxo::detail::narrow_float<Format>> {
  using type = cxo::detail::narrow_float<Format>;

  static constexpr type coded(std::uint32_t code) noexcept {
    return type::from_bits(Format::padded(code));
  }
  // Rounded down, for a positive exponent.
  static constexpr int decimal(int exponent) noexcept { return exponent * 30103 / 100000; }

public:
  static constexpr bool is_specialized = true, is_signed = true, is_bounded = true;
  static constexpr bool is_integer = false, is_exact = false, is_modulo = false;
  static constexpr bool is_iec559 = std::is_same_v<type, cxo::half>;
  static constexpr bool has_infinity = Format::has_infinity;
  static constexpr bool has_quiet_NaN = Format::has_nan;
  static constexpr bool has_signaling_NaN = Format::has_infinity;
  static constexpr bool traps = false, tinyness_before = false;
  static constexpr std::float_round_style round_style = std::round_to_nearest;

  static constexpr int radix = 2;
  static constexpr int digits = Format::mantissa + 1;
  static constexpr int digits10 = decimal(digits - 1);
  static constexpr int max_digits10 = decimal(digits) + 2;
  static constexpr int min_exponent = 2 - Format::bias;
  static constexpr int max_exponent = int{Format::largest >> Format::mantissa} - Format::bias + 1;
  static constexpr int min_exponent10 = -decimal(1 - min_exponent);
  static constexpr int max_exponent10 = decimal(max_exponent);

  static constexpr type min() noexcept { return coded(1U << Format::mantissa); }
  static constexpr type max() noexcept { return coded(Format::largest); }
  static constexpr type lowest() noexcept { return -max(); }
  static constexpr type denorm_min() noexcept { return coded(1); }
  static constexpr type epsilon() noexcept { return type(1.0F / (1U << Format::mantissa)); }
  static constexpr type round_error() noexcept { return type(0.5F); }
  static constexpr type infinity() noexcept { return coded(has_infinity ? Format::infinity : 0); }
  static constexpr type quiet_NaN() noexcept { return coded(has_quiet_NaN ? Format::nan : 0); }
  static constexpr type signaling_NaN() noexcept {
    return coded(has_signaling_NaN ? Format::infinity + 1 : 0);
  }
};
