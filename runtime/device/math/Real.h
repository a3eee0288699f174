// The real functions that others are built on, overloaded for double and long double. The double
// ones are the compiler's to map; the long double ones are in this library.
#pragma once

#include "runtime/device/support/Formats.h"

#include <limits>

namespace cxo::device {

#define CXO_UNARY(Name)                                                                            \
  double Name(double) noexcept __asm__(#Name);                                                     \
  long double Name(long double) noexcept __asm__(#Name "l");
#define CXO_BINARY(Name)                                                                           \
  double Name(double, double) noexcept __asm__(#Name);                                             \
  long double Name(long double, long double) noexcept __asm__(#Name "l");
CXO_UNARY(asinh)
CXO_UNARY(cos)
CXO_UNARY(cosh)
CXO_UNARY(exp)
CXO_UNARY(log)
CXO_UNARY(log1p)
CXO_UNARY(sin)
CXO_UNARY(sinh)
CXO_UNARY(sqrt)
CXO_BINARY(atan2)
CXO_BINARY(hypot)
#undef CXO_UNARY
#undef CXO_BINARY

template <class T> using Limits = std::numeric_limits<T>;
template <class T> constexpr T Infinity = Limits<T>::infinity();
template <class T> constexpr T NotANumber = Limits<T>::quiet_NaN();

template <class T> bool isNaN(T X) { return __builtin_isnan(X); }
template <class T> bool isInfinite(T X) { return __builtin_isinf(X); }
template <class T> bool isFinite(T X) { return __builtin_isfinite(X); }
template <class T> bool signBit(T X) { return (toBits(X) & Format<T>::SignBit) != 0; }
template <class T> T abs(T X) { return __builtin_elementwise_abs(X); }
template <class T> T copySign(T X, T Sign) { return __builtin_elementwise_copysign(X, Sign); }

} // namespace cxo::device
