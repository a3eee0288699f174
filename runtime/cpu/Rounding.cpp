#include "runtime/cpu/Rounding.h"

#include <cfenv>
#include <cmath>

namespace cxo::rt::cpu {
namespace {

template <class T> T apply(detail::rounded_op Op, T A, T B, T C) {
  switch (Op) {
  case detail::rounded_op::add:
    return A + B;
  case detail::rounded_op::mul:
    return A * B;
  case detail::rounded_op::div:
    return A / B;
  case detail::rounded_op::fma:
    return std::fma(A, B, C);
  case detail::rounded_op::sqrt:
    break;
  }
  return std::sqrt(A);
}

template <class T> T rounded(detail::rounded_op Op, detail::direction To, T A, T B, T C) {
  if (To == detail::direction::nearest)
    return apply(Op, A, B, C);
  // Being volatile keeps the operation between the two changes of mode.
  const volatile T First = A;
  std::fesetround(To == detail::direction::up     ? FE_UPWARD
                  : To == detail::direction::down ? FE_DOWNWARD
                                                  : FE_TOWARDZERO);
  const volatile T Result = apply<T>(Op, First, B, C);
  std::fesetround(FE_TONEAREST);
  return Result;
}

} // namespace

float roundedFloat(detail::rounded_op Op, detail::direction To, float A, float B,
                   float C) noexcept {
  return rounded(Op, To, A, B, C);
}

double roundedDouble(detail::rounded_op Op, detail::direction To, double A, double B,
                     double C) noexcept {
  return rounded(Op, To, A, B, C);
}

} // namespace cxo::rt::cpu
