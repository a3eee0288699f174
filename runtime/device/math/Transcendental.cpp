// The inexact functions of <math.h> for long double. Each is computed in `Wide` and rounded once,
// so the result is nearly always the nearest long double.

#include "runtime/device/math/Elementary.h"
#include "runtime/device/support/Formats.h"

namespace cxo::device::wide {
namespace {

Wide subtract(Wide A, Wide B) { return add(A, B.isNaN() ? B : -B); }
Wide square(Wide X) { return multiply(X, X); }

/// A power of two is common, in <random> for one, and this much folds when it is a constant.
[[gnu::always_inline]] inline Wide naturalLog(Wide X) {
  if (X.isOrdinary() && !X.Negative && X.Significand == Wide::TopBit)
    return Wide(X.Exponent) * Ln2;
  return log(X);
}

Wide log2(Wide X) { return multiply(log(X), Log2E); }
Wide log10(Wide X) { return multiply(log(X), Log10E); }
Wide exp10(Wide X) { return exp(multiply(X, Ln10)); }
Wide tan(Wide X) { return divide(sin(X), cos(X)); }

Wide exp2(Wide X) {
  // Half the least subnormal is a tie, which only the exact value breaks correctly.
  if (X.isOrdinary() && X.Exponent < 16 && isInteger(X))
    return scale(1, X.Negative ? -int(integerPart(X)) : int(integerPart(X)));
  return exp(multiply(X, Ln2));
}

Wide cathetus(Wide X) { return sqrt(multiply(subtract(1, X), add(1, X))); }
Wide asin(Wide X) { return atan(divide(X, cathetus(X))); }
Wide acos(Wide X) { return scale(atan(sqrt(divide(subtract(1, X), add(1, X)))), 1); }

Wide atan2(Wide Y, Wide X) {
  if (X.isNaN() || Y.isNaN())
    return chooseNaN(X, Y);
  Wide Angle;
  if (X.isInfinite() && Y.isInfinite())
    Angle = scale(Pi, -2);
  else if (!Y.isZero())
    Angle = atan(absolute(divide(Y, X)));
  return withSign(X.Negative ? subtract(Pi, Angle) : Angle, Y.Negative);
}

Wide sinh(Wide X) {
  const Wide E = expm1(absolute(X));
  return withSign(E.isInfinite() ? E : scale(add(E, divide(E, add(E, 1))), -1), X.Negative);
}

Wide cosh(Wide X) {
  const Wide E = exp(X);
  return scale(add(E, divide(1, E)), -1);
}

Wide tanh(Wide X) {
  const Wide E = expm1(withSign(scale(X, 1), true));
  return withSign(divide(E, add(E, 2)), X.Negative);
}

Wide asinh(Wide X) {
  if (!X.isOrdinary())
    return X;
  const Wide Square = square(X);
  const Wide Excess = divide(Square, add(1, sqrt(add(1, Square))));
  return withSign(log1p(add(absolute(X), Excess)), X.Negative);
}

Wide acosh(Wide X) {
  if (X < 1)
    return Wide::invalid();
  const Wide Excess = subtract(X, 1);
  return log1p(add(Excess, sqrt(multiply(Excess, add(X, 1)))));
}

Wide atanh(Wide X) {
  const Wide A = absolute(X);
  return withSign(scale(log1p(divide(scale(A, 1), subtract(1, A))), -1), X.Negative);
}

Wide cbrt(Wide X) { return withSign(exp(divide(log(absolute(X)), 3)), X.Negative); }

Wide hypot(Wide X, Wide Y) {
  if (X.isInfinite() || Y.isInfinite())
    return Wide::infinity();
  return sqrt(add(square(X), square(Y)));
}

Wide pow(Wide X, Wide Y) {
  if (Y.isZero() || X == 1 || (X == -1 && Y.isInfinite()))
    return 1;
  if (X.isNaN() || Y.isNaN())
    return chooseNaN(X, Y);
  if (X.isOrdinary() && X.Negative && !isInteger(Y))
    return Wide::invalid();
  if (!Y.isOrdinary() || Y.Exponent >= 15 || !isInteger(Y))
    return withSign(exp(multiply(Y, log(absolute(X)))), X.Negative && isOddInteger(Y));

  // Repeated squaring is faster, and exact where the result is a long double or a tie.
  Wide Result = 1;
  for (auto Bits = unsigned(integerPart(Y)); Bits != 0; Bits >>= 1) {
    if (Bits & 1)
      Result = multiply(Result, X);
    X = square(X);
  }
  return Y.Negative ? divide(1, Result) : Result;
}

/// erf(X), or erfc(X) if `Complement`.
[[gnu::noinline]] Wide errorFunction(Wide X, bool Complement) {
  if (X.isNaN())
    return X;
  const Wide Density = multiply(exp(-square(X)), InverseSqrtPi);
  if (lessInMagnitude(X, 4)) {
    // The sum of 2^n x^(2n+1) / (2n+1)!!, whose terms all have one sign.
    const Wide Ratio = scale(square(X), 1);
    Wide Sum = X;
    Wide Term = X;
    for (int N = 3; !Term.isZero() && Term.Exponent > Sum.Exponent - 120; N += 2) {
      Term = divide(multiply(Term, Ratio), N);
      Sum = add(Sum, Term);
    }
    const Wide Value = scale(multiply(Sum, Density), 1);
    return Complement ? subtract(1, Value) : Value;
  }
  // Laplace's continued fraction for the tail.
  Wide Fraction = absolute(X);
#pragma clang loop unroll(disable)
  for (int N = 60; N > 0; --N)
    Fraction = add(absolute(X), divide(scale(N, -1), Fraction));
  const Wide Tail = divide(Density, Fraction);
  if (Complement)
    return X.Negative ? subtract(2, Tail) : Tail;
  return withSign(subtract(1, Tail), X.Negative);
}

Wide erf(Wide X) { return errorFunction(X, false); }
Wide erfc(Wide X) { return errorFunction(X, true); }

/// B(2k) / (2k (2k - 1)), from the Bernoulli number's numerator and denominator.
consteval Wide stirlingTerm(long K, long Numerator, long Denominator) {
  return Wide(Numerator) / (Denominator * 2 * K * (2 * K - 1));
}
constexpr Wide Stirling[] = {
    stirlingTerm(1, 1, 6),         stirlingTerm(2, -1, 30),
    stirlingTerm(3, 1, 42),        stirlingTerm(4, -1, 30),
    stirlingTerm(5, 5, 66),        stirlingTerm(6, -691, 2730),
    stirlingTerm(7, 7, 6),         stirlingTerm(8, -3617, 510),
    stirlingTerm(9, 43867, 798),   stirlingTerm(10, -174611, 330),
    stirlingTerm(11, 854513, 138), stirlingTerm(12, -236364091, 2730),
};

/// For finite, positive X.
[[gnu::noinline]] Wide positiveLogGamma(Wide X) {
  // Beside the zeros at 1 and 2, Stirling's series would cancel to nothing.
  const bool NearTwo = X.Exponent > 0 || X > Wide::scaled(3, -1);
  const Wide D = subtract(X, NearTwo ? 2 : 1);
  if (D.isZero())
    return {};
  if (D.Exponent < -32) {
    constexpr Wide Second = Pi * Pi / 12;
    constexpr Wide Third = -Zeta3 / 3;
    const Wide Sum =
        multiply(D, subtract(multiply(D, add(Second, multiply(D, Third))), EulerGamma));
    return NearTwo ? add(Sum, log1p(D)) : Sum;
  }

  Wide Product = 1;
  for (; lessInMagnitude(X, 40); X = add(X, 1))
    Product = multiply(Product, X);
  const Wide InverseSquare = divide(1, square(X));
  Wide Sum;
#pragma clang loop unroll(disable)
  for (int K = int(sizeof(Stirling) / sizeof(Wide)) - 1; K >= 0; --K)
    Sum = add(multiply(Sum, InverseSquare), Stirling[K]);
  const Wide Leading = subtract(multiply(subtract(X, scale(1, -1)), log(X)), X);
  return add(subtract(Leading, log(Product)), add(LnSqrt2Pi, divide(Sum, X)));
}

Wide lgamma(Wide X) {
  if (X.isNaN())
    return X;
  if (!X.isOrdinary() || (X.Negative && isInteger(X)))
    return Wide::infinity();
  if (!X.Negative)
    return positiveLogGamma(X);
  return subtract(log(absolute(divide(Pi, sinPi(X)))), positiveLogGamma(subtract(1, X)));
}

Wide tgamma(Wide X) {
  if (X.isZero())
    return Wide::infinity(X.Negative);
  if (X.Negative && isInteger(X))
    return Wide::invalid();
  return withSign(exp(lgamma(X)), X.Negative && !(integerPart(X) & 1));
}

} // namespace
} // namespace cxo::device::wide

using namespace cxo::device;

#define CXO_UNARY(Name)                                                                            \
  [[gnu::noinline]] long double Name##l(long double X) noexcept {                                  \
    return narrow<long double>(wide::Name(widen(X)));                                              \
  }
#define CXO_BINARY(Name)                                                                           \
  [[gnu::noinline]] long double Name##l(long double X, long double Y) noexcept {                   \
    return narrow<long double>(wide::Name(widen(X), widen(Y)));                                    \
  }

extern "C" {

long double logl(long double X) noexcept { return narrow<long double>(wide::naturalLog(widen(X))); }

CXO_UNARY(acos)
CXO_UNARY(acosh)
CXO_UNARY(asin)
CXO_UNARY(asinh)
CXO_UNARY(atan)
CXO_UNARY(atanh)
CXO_UNARY(cbrt)
CXO_UNARY(cos)
CXO_UNARY(cosh)
CXO_UNARY(erf)
CXO_UNARY(erfc)
CXO_UNARY(exp)
CXO_UNARY(exp10)
CXO_UNARY(exp2)
CXO_UNARY(expm1)
CXO_UNARY(lgamma)
CXO_UNARY(log10)
CXO_UNARY(log1p)
CXO_UNARY(log2)
CXO_UNARY(sin)
CXO_UNARY(sinh)
CXO_UNARY(tan)
CXO_UNARY(tanh)
CXO_UNARY(tgamma)
CXO_BINARY(atan2)
CXO_BINARY(hypot)
CXO_BINARY(pow)
}
