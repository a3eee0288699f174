// The exact decimal expansion of a binary number, a digit at a time. Printing and reading of
// floating-point numbers both rest on it.
#pragma once

#include "runtime/device/support/Formats.h"

namespace cxo::device {

/// Has room for any value of type T and for any point halfway between two.
template <class T> class Expansion {
public:
  /// X must be finite and not zero, with at most 96 significant bits. Its sign is ignored.
  [[gnu::noinline]] void start(Wide X) {
    const int Zeros = __builtin_ctzg(X.Significand);
    const U128 Integer = X.Significand >> Zeros;
    const int Scale = X.Exponent - 127 + Zeros;
    const U128 Whole = Scale >= 0 ? Integer : integerPart(X);
    setWhole(Whole, larger(Scale, 0));
    setFraction(Scale >= 0 ? 0 : Integer - (Whole == 0 ? 0 : Whole << -Scale), larger(-Scale, 0));

    Exponent = ChunkDigits * WholeEnd - 1;
    for (refill(); Chunk == 0; refill())
      Exponent -= ChunkDigits;
    for (; Chunk < Base / 10; --Exponent)
      next();
  }

  /// The power of ten that the first digit stands for. That digit is not zero.
  int exponent() const { return Exponent; }

  /// Whether only zeros follow.
  bool done() const { return Chunk == 0 && WholeEnd <= WholeBegin && Begin == End; }

  int next() {
    if (DigitsLeft == 0)
      refill();
    const U32 Digit = Chunk / (Base / 10);
    Chunk = Chunk % (Base / 10) * 10;
    --DigitsLeft;
    return int(Digit);
  }

private:
  static constexpr int ChunkDigits = 9;
  static constexpr U32 Base = 1000000000;
  /// A number with a fraction has an integer part of at most this many limbs.
  static constexpr int FractionAt = 4;

  void multiplyWhole(int Bits, U32 Carry) {
    for (int I = 0; I < WholeEnd || Carry != 0; ++I) {
      const U64 Sum = (I < WholeEnd ? U64(Limbs[I]) << Bits : 0) + Carry;
      Limbs[I] = U32(Sum % Base);
      Carry = U32(Sum / Base);
      WholeEnd = larger(WholeEnd, I + 1);
    }
  }

  void setWhole(U128 Integer, int Scale) {
    WholeEnd = 0;
#pragma clang loop unroll(disable)
    for (int Shift = 72; Shift >= 0; Shift -= 24)
      multiplyWhole(24, U32(Integer >> Shift) & 0xffffff);
    for (; Scale > 0; Scale -= 29)
      multiplyWhole(smaller(Scale, 29), 0);
    WholeBegin = 0;
    while (WholeBegin < WholeEnd && Limbs[WholeBegin] == 0)
      ++WholeBegin;
  }

  void setFraction(U128 Numerator, int Bits) {
    Point = FractionAt + (Bits + 31) / 32;
    Begin = End = FractionAt;
    for (Numerator <<= -Bits & 31; Numerator != 0; Numerator >>= 32)
      Limbs[End++] = U32(Numerator);
  }

  [[gnu::noinline]] void refill() {
    DigitsLeft = ChunkDigits;
    if (WholeEnd > 0) {
      Chunk = Limbs[--WholeEnd];
      return;
    }
    U32 Carry = 0;
    for (int I = Begin; I < End; ++I) {
      const U64 Product = U64(Limbs[I]) * Base + Carry;
      Limbs[I] = U32(Product);
      Carry = U32(Product >> 32);
    }
    Chunk = End == Point ? Carry : 0;
    if (End < Point && Carry != 0)
      Limbs[End++] = Carry;
    while (Begin < End && Limbs[Begin] == 0)
      ++Begin;
  }

  /// The integer part in base 10^9 from index 0, and the fraction in base 2^32 from `FractionAt` up
  /// to `Point`, each with its least limb first. Limbs outside the ranges below are zero.
  U32 Limbs[Format<T>::Bias / 29 + 8];
  int WholeBegin, WholeEnd;
  int Begin, End, Point;
  U32 Chunk;
  int DigitsLeft;
  int Exponent;
};

} // namespace cxo::device
