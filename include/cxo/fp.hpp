// Floating-point operations with a chosen rounding and other modes, and fast approximations.
//
//   cxo::fp::add<cxo::fp::up | cxo::fp::flush>(a, b)
//
// Each takes `float`, `double`, `half` or `bfloat16`, or a `vec` of one. None is fused with
// another. Where a GPU lacks the instruction, several give the same result; so does the CPU device,
// apart from the approximations and the bits of a NaN. Directed rounding of arithmetic is for
// device code. From sm_100, `add`, `sub`, `mul` and `fma` take a `vec` of `float` in pairs too.
#pragma once

#include <cxo/detail/assembly.hpp>
#include <cxo/detail/float_convert.hpp>
#include <cxo/detail/float_mode.hpp>
#include <cxo/half.hpp>
#include <cxo/vec.hpp>

#include <cstddef>
#include <type_traits>

namespace cxo {
namespace detail {

template <class T>
concept float_operand =
    wide_float<typename element_of<T>::type> || sixteen_bit_float<typename element_of<T>::type>;

template <class Op, class T, class... Rest>
CXO_INLINE constexpr T elementwise(T first, Rest... rest) noexcept {
  if constexpr (std::is_same_v<T, typename element_of<T>::type>)
    return Op::apply(first, rest...);
  else
    return detail::in_pairs<Op>(first, rest...);
}

template <class T> consteval fp::mode arithmetic_modes(rounded_op op) {
  const bool clamps = op != rounded_op::div && op != rounded_op::sqrt;
  const fp::mode unit = clamps ? fp::unit : fp::nearest;
  const fp::mode relu = op == rounded_op::fma ? fp::relu : fp::nearest;
  return std::is_same_v<T, double>  ? directed
         : std::is_same_v<T, float> ? directed | fp::flush | unit
         : std::is_same_v<T, half>  ? fp::flush | unit | relu
                                    : relu;
}

template <rounded_op Op, fp::mode Mode> struct rounded_arithmetic {
  template <class T> CXO_INLINE static constexpr bool packs() noexcept {
    if (is_brain_float<T>)
      return use_instruction_of(Op == rounded_op::fma ? "80" : "90");
    return use_instruction_of(has(Mode, fp::relu) ? "80" : "70");
  }

  CXO_INLINE static constexpr bool packs_floats() noexcept {
    if (Op == rounded_op::div || Op == rounded_op::sqrt || has(Mode, fp::unit) ||
        !use_instruction_of("100"))
      return false;
    __cxo_require("arithmetic on pairs of floats", "100", 86);
    return true;
  }

  template <class T, class... Rest> CXO_INLINE static T instruction(T a, Rest... rest) noexcept {
    constexpr const char *names[] = {"add", "mul", "div", "fma", "sqrt"};
    return detail::float_instruction<join(names[static_cast<int>(Op)], rounding_name(Mode),
                                          modifier_names(Mode))>(a, rest...);
  }

  template <class T> CXO_INLINE static constexpr T software(T a, T b = {}, T c = {}) noexcept {
    if constexpr (!wide_float<T>) {
      return T(Op == rounded_op::fma   ? sticky_fma(a, b, c)
               : Op == rounded_op::add ? float{a} + float{b}
                                       : float{a} * float{b});
    } else if constexpr (sizeof(T) == 4) {
      return __cxo_cpu_rounded_f32(Op, direction_of(Mode), a, b, c);
    } else {
      return __cxo_cpu_rounded_f64(Op, direction_of(Mode), a, b, c);
    }
  }

  template <class T, class... Rest>
  CXO_INLINE static constexpr T apply(T a, Rest... rest) noexcept {
    static_assert(is_within(Mode, arithmetic_modes<T>(Op)),
                  "this operation does not take this mode for this type");
    if (packs<T>())
      return instruction(a, rest...);
    return finished<Mode>(software(flushed<Mode>(a), flushed<Mode>(rest)...));
  }
};

template <bool Max, fp::mode Mode> struct extremum {
  template <class T> CXO_INLINE static constexpr bool packs() noexcept {
    if (has(Mode, fp::xor_sign) && use_instruction_of("86")) {
      __cxo_require("xor_sign", "86", 72);
      return true;
    }
    return !has(Mode, fp::xor_sign) &&
           use_instruction_of(wide_float<T> && !has(Mode, fp::propagate_nan) ? "70" : "80");
  }

  template <class T> CXO_INLINE static T instruction(T a, T b) noexcept {
    return detail::float_instruction<join(Max ? "max" : "min", modifier_names(Mode))>(a, b);
  }

  template <class T> CXO_INLINE static constexpr T apply(T a, T b) noexcept {
    constexpr fp::mode brain_modes = fp::propagate_nan | fp::xor_sign;
    static_assert(is_within(Mode, sizeof(T) == 8      ? fp::nearest
                                  : is_brain_float<T> ? brain_modes
                                                      : brain_modes | fp::flush),
                  "this operation does not take this mode for this type");
    if (packs<T>())
      return instruction(a, b);
    const bool product_sign = is_negative(a) != is_negative(b);
    if (has(Mode, fp::xor_sign)) {
      a = with_sign(a, false);
      b = with_sign(b, false);
    }
    const bool a_is_less = a < b || (a == b && is_negative(a));
    const bool take_a =
        is_nan(a) || is_nan(b) ? is_nan(a) == has(Mode, fp::propagate_nan) : a_is_less != Max;
    const T result = flushed<Mode>(take_a ? a : b);
    return has(Mode, fp::xor_sign) ? with_sign(result, product_sign) : result;
  }
};

struct magnitude {
  template <class T> CXO_INLINE static constexpr bool packs() noexcept {
    return use_instruction_of("80");
  }
  template <class T> CXO_INLINE static T instruction(T a) noexcept {
    return detail::float_instruction<"abs">(a);
  }
  template <class T> CXO_INLINE static constexpr T apply(T a) noexcept {
    return with_sign(a, false);
  }
};

enum class approximated { sin, cos, ex2, lg2, tanh, rcp, sqrt, rsqrt, div };

template <approximated Op, fp::mode Mode> struct approximation {
  template <class T> CXO_INLINE static bool packs() noexcept {
    if (!__cxo_arch_in(is_brain_float<T>                            ? "90"
                       : sizeof(T) == 2 || Op == approximated::tanh ? "75"
                                                                    : "70"))
      return false;
    __cxo_require("an approximation", "70", 70);
    return true;
  }

  template <class T, class... Rest> CXO_INLINE static T instruction(T a, Rest... rest) noexcept {
    constexpr const char *names[] = {"sin", "cos",  "ex2",   "lg2", "tanh",
                                     "rcp", "sqrt", "rsqrt", "div"};
    // These have no form that keeps subnormals.
    constexpr bool flushes = (is_brain_float<T> && Op == approximated::ex2) ||
                             (std::is_same_v<T, double> && Op == approximated::rcp);
    return detail::float_instruction<join(names[static_cast<int>(Op)], ".approx",
                                          when(flushes || has(Mode, fp::flush), ".ftz"))>(a,
                                                                                          rest...);
  }

  CXO_INLINE static double exact(double a, double b = 0) noexcept {
    switch (Op) {
    case approximated::sin:
      return __builtin_sin(a);
    case approximated::cos:
      return __builtin_cos(a);
    case approximated::ex2:
      return __builtin_exp2(a);
    case approximated::lg2:
      return __builtin_log2(a);
    case approximated::tanh:
      return __builtin_tanh(a);
    case approximated::rcp:
      return 1 / a;
    case approximated::sqrt:
      return __builtin_sqrt(a);
    case approximated::rsqrt:
      return 1 / __builtin_sqrt(a);
    case approximated::div:
      break;
    }
    return a / b;
  }

  template <class T, class... Rest> CXO_INLINE static T apply(T a, Rest... rest) noexcept {
    static_assert(sizeof(T) == 4 ||
                      (sizeof(T) == 2 ? Op == approximated::ex2 || Op == approximated::tanh
                                      : Op == approximated::rcp || Op == approximated::rsqrt),
                  "the GPU has no such approximation for this type");
    static_assert(
        is_within(Mode, sizeof(T) == 2 || Op == approximated::tanh ? fp::nearest : fp::flush),
        "this approximation does not take this mode");
    if (packs<T>())
      return instruction(a, rest...);
    return flushed<Mode>(static_cast<T>(exact(flushed<Mode>(a), flushed<Mode>(rest)...)));
  }
};

} // namespace detail

namespace fp {

// `float` takes a direction, `flush` and `unit`; `double` a direction; `half` `flush` and `unit`.
template <mode Mode = nearest, detail::float_operand T>
CXO_INLINE constexpr T add(T a, T b) noexcept {
  return detail::elementwise<detail::rounded_arithmetic<detail::rounded_op::add, Mode>>(a, b);
}
template <mode Mode = nearest, detail::float_operand T>
CXO_INLINE constexpr T sub(T a, T b) noexcept {
  return fp::add<Mode>(a, -b);
}
template <mode Mode = nearest, detail::float_operand T>
CXO_INLINE constexpr T mul(T a, T b) noexcept {
  return detail::elementwise<detail::rounded_arithmetic<detail::rounded_op::mul, Mode>>(a, b);
}

// `a * b + c`, rounded once. `half` and `bfloat16` also take `relu`.
template <mode Mode = nearest, detail::float_operand T>
CXO_INLINE constexpr T fma(T a, T b, T c) noexcept {
  return detail::elementwise<detail::rounded_arithmetic<detail::rounded_op::fma, Mode>>(a, b, c);
}

// For `float`, with a direction and `flush`, and `double`, with a direction.
template <mode Mode = nearest, detail::float_operand T>
  requires detail::wide_float<typename detail::element_of<T>::type>
CXO_INLINE T div(T a, T b) noexcept {
  return detail::elementwise<detail::rounded_arithmetic<detail::rounded_op::div, Mode>>(a, b);
}
template <mode Mode = nearest, detail::float_operand T>
  requires detail::wide_float<typename detail::element_of<T>::type>
CXO_INLINE T sqrt(T a) noexcept {
  return detail::elementwise<detail::rounded_arithmetic<detail::rounded_op::sqrt, Mode>>(a);
}
template <mode Mode = nearest, detail::wide_float T> CXO_INLINE T reciprocal(T a) noexcept {
  using namespace detail;
  static_assert(is_within(Mode, arithmetic_modes<T>(rounded_op::div)),
                "this operation does not take this mode for this type");
  if (on_gpu())
    return float_instruction<join("rcp", rounding_name(Mode), modifier_names(Mode))>(a);
  return fp::div<Mode>(T{1}, a);
}

// A number wins over a NaN, and -0 is less than 0. All but `double` take `propagate_nan` and
// `xor_sign`; `float` and `half` also `flush`.
template <mode Mode = nearest, detail::float_operand T>
CXO_INLINE constexpr T min(T a, T b) noexcept {
  return detail::elementwise<detail::extremum<false, Mode>>(a, b);
}
template <mode Mode = nearest, detail::float_operand T>
CXO_INLINE constexpr T max(T a, T b) noexcept {
  return detail::elementwise<detail::extremum<true, Mode>>(a, b);
}

template <detail::float_operand T> CXO_INLINE constexpr T abs(T a) noexcept {
  return detail::elementwise<detail::magnitude>(a);
}

// Converts between any two floating-point types, or between one and a 32- or 64-bit integer, with a
// direction. To a type of <cxo/half.hpp> it also takes `nearest_away`, `relu` and `finite`. A
// number beyond an integer's range becomes the nearer end; what a NaN becomes there is unspecified.
template <class To, mode Mode = nearest, class From>
CXO_INLINE constexpr To convert(From value) noexcept {
  return detail::convert<To, Mode>(value);
}

// The same for each element, two at a time where the GPU can.
template <class To, mode Mode = nearest, class From, std::size_t N>
CXO_INLINE constexpr vec<To, N> convert(vec<From, N> values) noexcept {
  vec<To, N> result{};
  if constexpr (N == 1) {
    result.elements[0] = detail::convert<To, Mode>(values.elements[0]);
  } else {
    for (std::size_t i = 0; i < N; i += 2) {
      const vec<To, 2> pair =
          detail::convert_pair<To, Mode>(vec<From, 2>{values.elements[i], values.elements[i + 1]});
      result.elements[i] = pair.elements[0];
      result.elements[i + 1] = pair.elements[1];
    }
  }
  return result;
}

// One instruction each, accurate to about 2^-20 as the PTX manual says. All take `float`, and all
// but `tanh` take `flush`, which is faster. `exp2` and `tanh` also take 16-bit floats, and
// `reciprocal` and `rsqrt` also `double`.
namespace approx {

#define CXO_APPROXIMATION(name, op)                                                                \
  template <mode Mode = nearest, detail::float_operand T> CXO_INLINE T name(T a) noexcept {        \
    return detail::elementwise<detail::approximation<detail::approximated::op, Mode>>(a);          \
  }
CXO_APPROXIMATION(sin, sin)
CXO_APPROXIMATION(cos, cos)
CXO_APPROXIMATION(exp2, ex2)
CXO_APPROXIMATION(log2, lg2)
CXO_APPROXIMATION(tanh, tanh)
CXO_APPROXIMATION(reciprocal, rcp)
CXO_APPROXIMATION(sqrt, sqrt)
CXO_APPROXIMATION(rsqrt, rsqrt)
#undef CXO_APPROXIMATION

template <mode Mode = nearest, detail::float_operand T> CXO_INLINE T div(T a, T b) noexcept {
  return detail::elementwise<detail::approximation<detail::approximated::div, Mode>>(a, b);
}

} // namespace approx
} // namespace fp
} // namespace cxo
