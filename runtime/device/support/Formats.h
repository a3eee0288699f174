// Conversions between `Wide` and the encodings of float, double and the x87's long double.
#pragma once

#include "runtime/device/support/Wide.h"

namespace cxo::device {

template <class BitsType, int PrecisionBits, int ExponentBits, bool StoresLeadingBit>
struct Encoding {
  using Bits = BitsType;
  static constexpr int Precision = PrecisionBits;
  static constexpr bool ExplicitOne = StoresLeadingBit;
  static constexpr int FractionBits = Precision - !ExplicitOne;
  static constexpr int TopField = (1 << ExponentBits) - 1;
  static constexpr int Bias = TopField / 2;
  static constexpr int MinExponent = 1 - Bias;
  static constexpr Bits SignBit = Bits(1) << (FractionBits + ExponentBits);
  static constexpr Bits FractionMask = (Bits(1) << FractionBits) - 1;
};

template <class T> struct Format;
template <> struct Format<float> : Encoding<U32, 24, 8, false> {};
template <> struct Format<double> : Encoding<U64, 53, 11, false> {};
template <> struct Format<long double> : Encoding<U128, 64, 15, true> {};

template <class T> using BitsOf = typename Format<T>::Bits;

/// Ignores the padding of a long double.
template <class T> constexpr Wide unpack(BitsOf<T> Bits) {
  using F = Format<T>;
  constexpr U64 One = U64(1) << (F::Precision - 1);
  const bool Negative = (Bits & F::SignBit) != 0;
  const int Field = int(Bits >> F::FractionBits) & F::TopField;
  const U64 Fraction = U64(Bits & F::FractionMask);
  if (Field == 0) {
    if (Fraction == 0)
      return Wide::zero(Negative);
    const int Shift = __builtin_clzll(Fraction);
    return {join(Fraction << Shift, 0), F::MinExponent - Shift + 64 - F::Precision, Negative};
  }
  if (F::ExplicitOne && !(Fraction & One))
    return Wide::invalid();
  const U128 Significand = join((Fraction | One) << (64 - F::Precision), 0);
  if (Field == F::TopField)
    return {Significand, 0, Negative, Significand == Wide::TopBit ? Wide::Infinite : Wide::NaN};
  return {Significand, Field - F::Bias, Negative};
}

/// Rounds to nearest, ties to even, and makes a NaN quiet.
template <class T> constexpr BitsOf<T> pack(Wide X) {
  using F = Format<T>;
  using Bits = BitsOf<T>;
  const Bits Sign = X.Negative ? F::SignBit : 0;
  if (X.isZero() || (X.isOrdinary() && X.Exponent < F::MinExponent - F::Precision))
    return Sign;

  // Rounding up carries into the exponent only where the leading bit is implicit, so it is made
  // explicit last.
  constexpr int Width = F::Precision - 1;
  constexpr Bits Infinity = Bits(F::TopField) << Width;
  Bits Result = Infinity;
  if (X.isNaN()) {
    Result |= Bits((X.Significand | Wide::QuietBit) << 1 >> (128 - Width));
  } else if (X.isOrdinary() && X.Exponent <= F::Bias) {
    U128 Significand = X.Significand;
    if (X.Exponent < F::MinExponent) {
      const int Shift = F::MinExponent - X.Exponent;
      Significand = Significand >> Shift | U128(Significand << (128 - Shift) != 0);
    }
    const Bits Kept = Bits(Significand >> (128 - F::Precision));
    const bool Up = (Significand << F::Precision | (Kept & 1)) > Wide::TopBit;
    Result = (Bits(larger(X.Exponent - F::MinExponent, 0)) << Width) + Kept + Up;
  }
  if constexpr (F::ExplicitOne) {
    const U64 Field = U64(Result >> Width);
    Result = join(Field, (low(Result) << 1 >> 1) | U64(Field != 0) << Width);
  }
  return Sign | Result;
}

template <class T> constexpr BitsOf<T> toBits(T X) {
  BitsOf<T> Bits = 0;
  __builtin_memcpy(&Bits, &X, sizeof(T));
  return Bits & (Format<T>::SignBit | (Format<T>::SignBit - 1));
}
template <class T> constexpr T fromBits(BitsOf<T> Bits) { return __builtin_bit_cast(T, Bits); }

template <class T> constexpr Wide widen(T X) { return unpack<T>(toBits(X)); }
template <class T> constexpr T narrow(Wide X) { return fromBits<T>(pack<T>(X)); }

/// The distance from finite X, a value of type T, to the next T away from zero.
template <class T> constexpr Wide unitInLastPlace(Wide X) {
  constexpr int Least = Format<T>::MinExponent;
  const int Exponent = X.isZero() ? Least : larger(X.Exponent, Least);
  return {Wide::TopBit, Exponent - Format<T>::Precision + 1};
}

} // namespace cxo::device
