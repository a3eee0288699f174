// Each function reduces its argument to a small interval and sums a Taylor series there.

#include "runtime/device/math/Elementary.h"

#include "runtime/device/support/Formats.h"

namespace cxo::device::wide {
namespace {

struct Coefficients {
  Wide InverseFactorial[33];
  Wide InverseOdd[24];

  consteval Coefficients() {
    InverseFactorial[0] = 1;
    for (int N = 1; N < 33; ++N)
      InverseFactorial[N] = InverseFactorial[N - 1] / N;
    for (int N = 0; N < 24; ++N)
      InverseOdd[N] = Wide(1) / (2 * N + 1);
  }
};
constexpr Coefficients Series;

/// The sum of Terms[K * Stride] * X^K for K below Count.
[[gnu::noinline]] Wide polynomial(Wide X, const Wide *Terms, long Count, long Stride = 1) {
  Wide Sum;
#pragma clang loop unroll(disable)
  for (long K = X.isZero() ? 0 : Count - 1; K >= 0; --K)
    Sum = Sum * X + Terms[K * Stride];
  return Sum;
}

/// For |X| up to ln(2)/2.
Wide smallExpm1(Wide X) { return multiply(X, polynomial(X, Series.InverseFactorial + 1, 25)); }

/// atanh(X), or atan(X) if `Circular`, for |X| up to 0.172.
Wide smallArctangent(Wide X, bool Circular) {
  return multiply(X, polynomial(withSign(multiply(X, X), Circular), Series.InverseOdd, 24));
}

/// log(1 + X) for 1 + X within a factor of sqrt(2) of 1.
Wide smallLog1p(Wide X) { return scale(smallArctangent(divide(X, add(2, X)), false), 1); }

/// sin(X + QuarterTurns * pi/2) for |X| up to pi/4.
Wide smallSine(Wide X, unsigned QuarterTurns) {
  const bool Cosine = QuarterTurns & 1;
  const Wide Sum = polynomial(-multiply(X, X), Series.InverseFactorial + !Cosine, 16, 2);
  const Wide Result = Cosine ? Sum : multiply(X, Sum);
  return QuarterTurns & 2 ? -Result : Result;
}

/// 64 bits of 2/pi, from the one that weighs 2^-(Position + 1).
U64 bitsOfTwoOverPi(int Position) {
  const auto Word = [](int Index) { return Index < 0 ? 0 : TwoOverPi[Index]; };
  return high(join(Word(Position >> 6), Word((Position >> 6) + 1)) << (Position & 63));
}

} // namespace

[[gnu::noinline]] Wide add(Wide A, Wide B) { return A + B; }
[[gnu::noinline]] Wide multiply(Wide A, Wide B) { return A * B; }
[[gnu::noinline]] Wide divide(Wide A, Wide B) { return A / B; }

[[gnu::noinline]] Wide sqrt(Wide X) {
  if (X.isZero() || X.isNaN() || (X.isInfinite() && !X.Negative))
    return X;
  if (X.Negative)
    return Wide::invalid();
  // Two steps of Newton's method suffice even from an approximate square root in double.
  const int Half = X.Exponent >> 1;
  Wide Root = scale(widen(__builtin_sqrt(narrow<double>(scale(X, -2 * Half)))), Half);
  for (int Step = 0; Step < 2; ++Step)
    Root = scale(add(Root, divide(X, Root)), -1);
  return Root;
}

[[gnu::noinline]] Wide exp(Wide X) {
  if (X.isNaN())
    return X;
  if (X.isInfinite() || X.Exponent >= 20)
    return X.Negative ? Wide() : Wide::infinity();
  const Wide N = roundToInteger(multiply(X, Log2E), Rounding::NearestEven);
  const int Count = int(integerPart(N));
  return scale(add(1, smallExpm1(add(X, -multiply(N, Ln2)))), N.Negative ? -Count : Count);
}

[[gnu::noinline]] Wide expm1(Wide X) {
  return X.isZero() || (X.isOrdinary() && X.Exponent < -2) ? smallExpm1(X) : add(exp(X), -1);
}

[[gnu::noinline]] Wide log(Wide X) {
  if (X.isZero())
    return Wide::infinity(true);
  if (X.Negative && !X.isNaN())
    return Wide::invalid();
  if (!X.isOrdinary())
    return X;
  const int N = X.Exponent + (X.Significand > Sqrt2.Significand);
  return add(multiply(N, Ln2), smallLog1p(add(scale(X, -N), -1)));
}

[[gnu::noinline]] Wide log1p(Wide X) {
  return X.isZero() || (X.isOrdinary() && X.Exponent < -2) ? smallLog1p(X) : log(add(1, X));
}

[[gnu::noinline]] Wide atan(Wide X) {
  if (X.isNaN())
    return X;
  const bool Steep = lessInMagnitude(1, X);
  Wide T = Steep ? divide(1, absolute(X)) : absolute(X);
  int Halvings = 0;
  for (constexpr Wide Limit = Wide::scaled(11, -6); lessInMagnitude(Limit, T); ++Halvings)
    T = divide(T, add(1, sqrt(add(1, multiply(T, T)))));
  const Wide Angle = scale(smallArctangent(T, true), Halvings);
  return withSign(Steep ? add(scale(Pi, -1), -Angle) : Angle, X.Negative);
}

[[gnu::noinline]] Wide sin(Wide X, unsigned QuarterTurns) {
  if (X.isNaN() || X.isInfinite())
    return X.isNaN() ? X : Wide::invalid();
  if (lessInMagnitude(X, scale(Pi, -2)))
    return smallSine(X, QuarterTurns);

  // Payne and Hanek: of 2/pi, the bits before a 256-bit window only add whole turns to the
  // product. Its top two bits then count quarter turns, and the rest is the fraction of one.
  const int Window = X.Exponent - 65;
  U64 Product[4];
  U128 Carry = 0;
#pragma clang loop unroll(full)
  for (int K = 3; K >= 0; --K) {
    Carry = U128(high(X.Significand)) * bitsOfTwoOverPi(Window + 64 * K) + high(Carry);
    Product[K] = low(Carry);
  }
  U128 High = join(Product[0], Product[1]) << 2 | Product[2] >> 62;
  U128 Low = join(Product[2], Product[3]) << 2;
  const bool Above = High & Wide::TopBit;
  const unsigned Turns = unsigned(Product[0] >> 62) + Above;
  if (Above) {
    High = ~High;
    Low = ~Low;
  }
  const Wide Rest = multiply(roundToOdd(High, Low, -1, Above != X.Negative), scale(Pi, -1));
  return smallSine(Rest, X.Negative ? QuarterTurns - Turns : QuarterTurns + Turns);
}

[[gnu::noinline]] Wide sinPi(Wide X) {
  const Wide Halves = roundToInteger(scale(X, 1), Rounding::NearestEven);
  const auto Turns = unsigned(integerPart(Halves));
  return smallSine(multiply(add(X, -scale(Halves, -1)), Pi), X.Negative ? -Turns : Turns);
}

} // namespace cxo::device::wide
