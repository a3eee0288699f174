// A floating-point type with a 128-bit significand, made of integer operations alone.
//
// Its arithmetic rounds to odd: an inexact result has its lowest bit set. Rounding such a result
// again to 64 bits or fewer gives what rounding the exact result would, so one operation on `Wide`
// followed by `pack` is the IEEE operation. Longer computations use it as extra precision that no
// floating-point flag of the compiler can disturb, and in which nothing overflows.
#pragma once

#include "runtime/device/support/Integer.h"

namespace cxo::device {

struct Wide {
  enum Kind : std::uint8_t { Zero, Finite, Infinite, NaN };
  static constexpr U128 TopBit = U128(1) << 127;
  static constexpr U128 QuietBit = U128(1) << 126;

  /// A `Finite` value is Significand * 2^(Exponent - 127), with the top bit set. A NaN keeps its
  /// payload here.
  U128 Significand = 0;
  int Exponent = 0;
  bool Negative = false;
  Kind Class = Zero;

  constexpr Wide() = default;
  constexpr Wide(U128 Significand, int Exponent, bool Negative = false, Kind Class = Finite)
      : Significand(Significand), Exponent(Exponent), Negative(Negative), Class(Class) {}
  // Implicit, because formulas read better with plain integers.
  constexpr Wide(long N) : Wide(scaled(magnitude(N), 0, N < 0)) {}

  /// N * 2^Scale.
  static constexpr Wide scaled(U128 N, int Scale, bool Negative = false) {
    if (N == 0)
      return zero(Negative);
    const int Shift = leadingZeros(N);
    return {N << Shift, 127 - Shift + Scale, Negative};
  }
  static constexpr Wide zero(bool Negative) { return {0, 0, Negative, Zero}; }
  static constexpr Wide infinity(bool Negative = false) { return {TopBit, 0, Negative, Infinite}; }
  /// What x86 makes of an invalid operation.
  static constexpr Wide invalid() { return {TopBit | QuietBit, 0, true, NaN}; }

  constexpr bool isZero() const { return Class == Zero; }
  constexpr bool isOrdinary() const { return Class == Finite; }
  constexpr bool isInfinite() const { return Class == Infinite; }
  constexpr bool isNaN() const { return Class == NaN; }
};

/// `?:` would choose between addresses, which keeps both operands out of registers.
constexpr Wide pick(bool First, Wide A, Wide B) {
  return {First ? +A.Significand : +B.Significand, First ? +A.Exponent : +B.Exponent,
          bool(First ? +A.Negative : +B.Negative), Wide::Kind(First ? +A.Class : +B.Class)};
}

constexpr Wide withSign(Wide X, bool Negative) {
  X.Negative = Negative;
  return X;
}
constexpr Wide operator-(Wide X) { return withSign(X, !X.Negative); }
constexpr Wide absolute(Wide X) { return withSign(X, false); }

/// X * 2^N.
constexpr Wide scale(Wide X, int N) {
  if (X.isOrdinary())
    X.Exponent += N;
  return X;
}

/// Neither may be a NaN.
constexpr bool lessInMagnitude(Wide A, Wide B) {
  if (A.Class != B.Class)
    return A.Class < B.Class;
  return A.Exponent != B.Exponent ? A.Exponent < B.Exponent : A.Significand < B.Significand;
}

constexpr bool operator<(Wide A, Wide B) {
  if (A.isNaN() || B.isNaN() || (A.isZero() && B.isZero()))
    return false;
  if (A.Negative != B.Negative)
    return A.Negative;
  return A.Negative ? lessInMagnitude(B, A) : lessInMagnitude(A, B);
}
constexpr bool operator>(Wide A, Wide B) { return B < A; }
constexpr bool operator==(Wide A, Wide B) {
  return !A.isNaN() && !B.isNaN() && !(A < B) && !(B < A);
}

/// The x87's choice when one operand or both are NaNs.
constexpr Wide chooseNaN(Wide A, Wide B) {
  if (!A.isNaN() || !B.isNaN())
    return pick(A.isNaN(), A, B);
  if (A.Significand != B.Significand)
    return pick(A.Significand > B.Significand, A, B);
  return pick(A.Negative, B, A);
}

/// (High + Low / 2^128) * 2^(Exponent - 127), which must not be zero.
constexpr Wide roundToOdd(U128 High, U128 Low, int Exponent, bool Negative) {
  if (High == 0)
    return Wide::scaled(Low, Exponent - 255, Negative);
  const int Shift = leadingZeros(High);
  High = High << Shift | Low >> 1 >> (127 - Shift);
  return {High | U128(Low << Shift != 0), Exponent - Shift, Negative};
}

constexpr Wide operator+(Wide A, Wide B) {
  if (A.isNaN() || B.isNaN())
    return chooseNaN(A, B);
  const bool Swap = lessInMagnitude(A, B);
  const Wide Big = pick(Swap, B, A);
  const Wide Small = pick(Swap, A, B);
  const bool Opposite = A.Negative != B.Negative;
  if (Opposite && !lessInMagnitude(Small, Big))
    return Big.isInfinite() ? Wide::invalid() : Wide();
  if (Big.isInfinite() || Small.isZero())
    return Big;

  const int Distance = Big.Exponent - Small.Exponent;
  U128 High = 0;
  U128 Low = Distance == 128 ? Small.Significand : 1;
  if (Distance < 128) {
    High = Small.Significand >> Distance;
    Low = Small.Significand << 1 << (127 - Distance);
  }
  if (Opposite)
    return roundToOdd(Big.Significand - High - (Low != 0), -Low, Big.Exponent, Big.Negative);
  const U128 Sum = (Big.Significand + High);
  if (Sum >= High)
    return {Sum | U128(Low != 0), Big.Exponent, Big.Negative};
  return {Wide::TopBit | Sum >> 1 | (Sum & 1) | U128(Low != 0), Big.Exponent + 1, Big.Negative};
}

constexpr Wide operator-(Wide A, Wide B) { return A + (B.isNaN() ? B : -B); }

constexpr Wide operator*(Wide A, Wide B) {
  const bool Negative = A.Negative != B.Negative;
  if (!A.isOrdinary() || !B.isOrdinary()) {
    if (A.isNaN() || B.isNaN())
      return chooseNaN(A, B);
    if (A.isZero() || B.isZero())
      return A.isInfinite() || B.isInfinite() ? Wide::invalid() : Wide::zero(Negative);
    return Wide::infinity(Negative);
  }
  const U128 Bottom = U128(low(A.Significand)) * low(B.Significand);
  const U128 Left = U128(high(A.Significand)) * low(B.Significand) + high(Bottom);
  const U128 Right = U128(low(A.Significand)) * high(B.Significand) + low(Left);
  const U128 High = U128(high(A.Significand)) * high(B.Significand) + high(Left) + high(Right);
  const U128 Low = join(low(Right), low(Bottom));
  const int Exponent = A.Exponent + B.Exponent;
  if (High & Wide::TopBit)
    return {High | U128(Low != 0), Exponent + 1, Negative};
  return {High << 1 | U128(Low != 0), Exponent, Negative};
}

constexpr Wide operator/(Wide A, Wide B) {
  const bool Negative = A.Negative != B.Negative;
  if (!A.isOrdinary() || !B.isOrdinary()) {
    if (A.isNaN() || B.isNaN())
      return chooseNaN(A, B);
    if (A.Class == B.Class)
      return Wide::invalid();
    return A.Class < B.Class ? Wide::zero(Negative) : Wide::infinity(Negative);
  }
  const bool AtLeastOne = A.Significand >= B.Significand;
  U128 Remainder = AtLeastOne ? A.Significand - B.Significand : A.Significand;
  U128 Quotient = 0;
  for (int Word = 0; Word < 2; ++Word)
    Quotient = join(low(Quotient), divideWord(Remainder, 0, B.Significand));
  if (AtLeastOne)
    Quotient = Wide::TopBit | Quotient >> 1 | (Quotient & 1);
  return {Quotient | U128(Remainder != 0), A.Exponent - B.Exponent - !AtLeastOne, Negative};
}

/// The integer part of |X|, modulo 2^128. X must be finite.
constexpr U128 integerPart(Wide X) {
  if (X.isZero() || X.Exponent < 0 || X.Exponent > 254)
    return 0;
  return X.Exponent <= 127 ? X.Significand >> (127 - X.Exponent)
                           : X.Significand << (X.Exponent - 127);
}

enum class Rounding : std::uint8_t { NearestEven, Down, Up, TowardZero, NearestAway };

constexpr Wide roundToInteger(Wide X, Rounding Mode) {
  if (!X.isOrdinary() || X.Exponent >= 127)
    return X;
  const U128 Whole = integerPart(X);
  const U128 Fraction = X.Exponent < -1 ? 1 : X.Significand << (X.Exponent + 1);
  bool Away = false;
  if (Mode == Rounding::NearestEven)
    Away = (Fraction | (Whole & 1)) > Wide::TopBit;
  else if (Mode == Rounding::NearestAway)
    Away = Fraction >= Wide::TopBit;
  else if (Mode != Rounding::TowardZero)
    Away = Fraction != 0 && X.Negative == (Mode == Rounding::Down);
  return Wide::scaled(Whole + Away, 0, X.Negative);
}

constexpr bool isInteger(Wide X) { return roundToInteger(X, Rounding::TowardZero) == X; }
constexpr bool isOddInteger(Wide X) {
  return X.isOrdinary() && isInteger(X) && (integerPart(X) & 1);
}

} // namespace cxo::device
