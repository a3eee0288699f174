// Reads a floating-point number, correctly rounded, for `strtod` and `std::from_chars`.
//
// An approximation in `Wide` nearly always settles the result. Where it falls too close to a point
// halfway between two values, the text is compared with that point's exact expansion.
#pragma once

#include "runtime/device/text/Ascii.h"
#include "runtime/device/text/Expansion.h"

namespace cxo::device {

/// Reads as NUL from `Limit` on.
template <class Char> struct Text {
  const Char *Data;
  std::size_t Limit;

  int operator[](std::size_t At) const { return At < Limit ? int(Data[At]) : 0; }

  /// `Word` is in lower case, and matches either.
  bool has(std::size_t At, const char *Word) const {
    for (; *Word; ++Word, ++At)
      if (toLower((*this)[At]) != *Word)
        return false;
    return true;
  }
};

template <class T> struct Reading {
  /// Never negative.
  BitsOf<T> Bits = 0;
  /// Zero if there was no number.
  std::size_t End = 0;
  bool Overflowed = false;
  /// Inexact, and below the least normal number.
  bool Underflowed = false;
};

enum class ExponentPart : std::uint8_t { Optional, Required, Absent };

/// Digits with an optional point: Leading * Base^Scale, and a little more if `Inexact`.
struct Mantissa {
  U128 Leading = 0;
  long Scale = 0;
  int Count = 0;
  bool Inexact = false;
  std::size_t FirstNonZero = 0;
  std::size_t End = 0;
};

template <class Char> Mantissa readMantissa(Text<Char> In, std::size_t At, int Base) {
  const int Capacity = Base == 10 ? 38 : 31;
  Mantissa M;
  bool AnyDigit = false;
  for (bool AfterPoint = false;; ++At) {
    if (In[At] == '.' && !AfterPoint) {
      AfterPoint = true;
      continue;
    }
    const int Digit = digitValue(In[At]);
    if (Digit >= Base)
      break;
    AnyDigit = true;
    M.Scale -= AfterPoint;
    if (M.Count == Capacity) {
      ++M.Scale;
      M.Inexact |= Digit != 0;
    } else if (M.Count > 0 || Digit != 0) {
      if (M.Count++ == 0)
        M.FirstNonZero = At;
      M.Leading = M.Leading * unsigned(Base) + unsigned(Digit);
    }
  }
  M.End = AnyDigit ? At : 0;
  return M;
}

/// Moves `At` past the exponent, if there is one.
template <class Char> long readExponent(Text<Char> In, std::size_t &At, char Letter) {
  if (toLower(In[At]) != Letter)
    return 0;
  const bool Negative = In[At + 1] == '-';
  std::size_t Next = At + 1 + (Negative || In[At + 1] == '+');
  long Value = 0;
  for (; isDigit(In[Next]); At = ++Next)
    Value = smaller(Value * 10 + (In[Next] - '0'), 1L << 56);
  return Negative ? -Value : Value;
}

[[gnu::noinline]] inline Wide timesPowerOfTen(Wide X, int N) {
  Wide Power = 1;
  Wide Square = 10;
  for (int Bits = N < 0 ? -N : N; Bits != 0; Bits >>= 1) {
    if (Bits & 1)
      Power = Power * Square;
    Square = Square * Square;
  }
  return N < 0 ? X / Power : X * Power;
}

/// The sign of the decimal number in the text minus X.
template <class T, class Char>
[[gnu::noinline]] int compareExactly(Text<Char> In, const Mantissa &M, Wide X) {
  Expansion<T> Digits;
  Digits.start(X);
  if (const long Gap = M.Scale + M.Count - 1 - Digits.exponent())
    return Gap < 0 ? -1 : 1;
  for (std::size_t At = M.FirstNonZero; At < M.End; ++At)
    if (In[At] != '.')
      if (const int Difference = In[At] - '0' - Digits.next())
        return Difference;
  return Digits.done() ? 0 : -1;
}

/// A stand-in for a decimal number that rounds to T as it does, and is a value of T only if it is.
template <class T, class Char> Wide decimalValue(Text<Char> In, const Mantissa &M) {
  Wide X = timesPowerOfTen(Wide::scaled(M.Leading, 0), int(clamp(M.Scale, -6000L, 6000L)));
  // Both the values of T and the points halfway between them are multiples of this.
  constexpr U128 Grid = U128(1) << (127 - Format<T>::Precision);
  constexpr U128 Error = U128(1) << 24;
  const bool InRange = X.Exponent <= Format<T>::Bias &&
                       X.Exponent >= Format<T>::MinExponent - Format<T>::Precision - 1;
  if (InRange && (X.Significand + Error) % Grid < 2 * Error) {
    const Wide Point = Wide::scaled(((X.Significand >> 1) + Error) & -(Grid / 2), X.Exponent - 126);
    // Only a halfway point, or a subnormal number that may be exact, is worth the comparison.
    if (X.Exponent >= Format<T>::MinExponent && !(Point.Significand & Grid))
      return Point;
    const int Side = compareExactly<T>(In, M, Point);
    return Point + scale(Side, Point.Exponent - 120);
  }
  X.Significand |= 1;
  return X;
}

/// Reads the digits of a number in base 10 or 16, with no sign or prefix.
template <class T, class Char>
Reading<T> readFinite(Text<Char> In, std::size_t At, int Base, ExponentPart Part) {
  Mantissa M = readMantissa(In, At, Base);
  if (M.End == 0)
    return {};
  std::size_t End = M.End;
  const long Exponent =
      Part == ExponentPart::Absent ? 0 : readExponent(In, End, Base == 10 ? 'e' : 'p');
  if (Part == ExponentPart::Required && End == M.End)
    return {};
  if (M.Count == 0)
    return {.End = End};

  M.Scale = M.Scale * (Base == 10 ? 1 : 4) + Exponent;
  const Wide X =
      Base == 10 ? decimalValue<T>(In, M)
                 : Wide::scaled(M.Leading | U128(M.Inexact), int(clamp(M.Scale, -20000L, 20000L)));
  const BitsOf<T> Bits = pack<T>(X);
  const Wide Result = unpack<T>(Bits);
  // x86 detects tininess after rounding, as if the exponent had no lower bound.
  constexpr Wide Tiny{~U128(0) << (127 - Format<T>::Precision), Format<T>::MinExponent - 1};
  return {Bits, End, Result.isInfinite(), X < Tiny && !(Result == X)};
}

/// Reads "inf", "infinity", "nan" or "nan(...)", whose payload it leaves to the caller.
template <class T, class Char> Reading<T> readSpecial(Text<Char> In, std::size_t At) {
  if (In.has(At, "inf"))
    return {pack<T>(Wide::infinity()), At + (In.has(At, "infinity") ? 8 : 3)};
  if (!In.has(At, "nan"))
    return {};
  std::size_t End = At + 3;
  if (In[End] == '(') {
    std::size_t Close = End + 1;
    while (digitValue(In[Close]) != NotADigit || In[Close] == '_')
      ++Close;
    if (In[Close] == ')')
      End = Close + 1;
  }
  return {pack<T>(absolute(Wide::invalid())), End};
}

} // namespace cxo::device
