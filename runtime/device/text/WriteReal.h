// Writes a floating-point number, correctly rounded, for `printf` and `std::to_chars`.
//
// Each notation is a class that knows its `length` before it is asked to `write`, since callers
// pad or refuse by it. None writes a sign. A sink has `put(char)`.
#pragma once

#include "runtime/device/text/Ascii.h"
#include "runtime/device/text/Expansion.h"

namespace cxo::device {

/// The digits of a finite number after rounding to nearest, ties to even. A carry can travel any
/// distance, so one pass over the expansion finds where it stops and a second yields the digits.
template <class T> class RoundedDigits {
public:
  /// Keeps `Places` digits after the decimal point if `Fixed`, or else after the first digit.
  [[gnu::noinline]] RoundedDigits(Wide X, long Places, bool Fixed) {
    if (X.isZero())
      return;
    Exact.start(X);
    const long Keep = Places + 1 + (Fixed ? Exact.exponent() : 0);
    if (Keep < 0)
      return;
    int BeforeNines = 0;
    int Digit = 0;
    for (int Seen = 1; Seen <= Keep && !Exact.done(); ++Seen) {
      Digit = Exact.next();
      Count = Digit != 0 ? Seen : Count;
      BeforeNines = Digit != 9 ? Seen : BeforeNines;
    }
    const int Dropped = Exact.next();
    Up = Dropped > 5 || (Dropped == 5 && (!Exact.done() || Digit % 2 != 0));
    PowerOfTen = Up && BeforeNines == 0;
    if (Up)
      Count = larger(BeforeNines, 1);
    if (Count != 0)
      Exponent = Exact.exponent() + PowerOfTen;
    Exact.start(X);
  }

  int exponent() const { return Exponent; }
  /// The number of digits before only zeros follow.
  int count() const { return Count; }

  int next() {
    if (Taken == Count)
      return 0;
    ++Taken;
    return PowerOfTen ? 1 : Exact.next() + (Up && Taken == Count);
  }

private:
  Expansion<T> Exact;
  int Exponent = 0;
  int Count = 0;
  int Taken = 0;
  bool Up = false;
  bool PowerOfTen = false;
};

/// "e+05" or "p-1074".
struct ExponentSuffix {
  char Letter;
  int Value;
  int LeastDigits;

  int magnitude() const { return Value < 0 ? -Value : Value; }

  int length() const {
    int Digits = 1;
    for (int Rest = magnitude(); Rest >= 10; Rest /= 10)
      ++Digits;
    return 2 + larger(Digits, LeastDigits);
  }

  void write(auto &Sink) const {
    Sink.put(Letter);
    Sink.put(Value < 0 ? '-' : '+');
    int Unit = 1;
    for (int Left = length(); Left > 3; --Left)
      Unit *= 10;
    for (; Unit != 0; Unit /= 10)
      Sink.put(digitCharacter(unsigned(magnitude() / Unit % 10)));
  }
};

/// `%f` or `%e`. `Digits` is like `RoundedDigits`.
template <class Digits> struct DecimalNotation {
  Digits &Source;
  bool Fixed;
  long Places;
  bool AlwaysPoint = false;
  bool Upper = false;

  /// Just the places that are not trailing zeros.
  void trim() { Places = larger(Source.count() - 1 - (Fixed ? Source.exponent() : 0), 0); }

  /// Turns scientific notation into that of `%g`, with the same significant digits.
  void generalize() {
    Fixed = Source.exponent() >= -4 && Source.exponent() <= Places;
    if (Fixed)
      Places -= Source.exponent();
    if (!AlwaysPoint)
      trim();
  }

  ExponentSuffix suffix() const { return {Upper ? 'E' : 'e', Source.exponent(), 2}; }
  bool hasPoint() const { return Places > 0 || AlwaysPoint; }

  long length() const {
    return 1 + hasPoint() + Places + (Fixed ? larger(Source.exponent(), 0) : suffix().length());
  }

  void write(auto &Sink) const {
    const long First = Fixed ? Source.exponent() : 0;
    for (long Place = larger(First, 0L); Place >= -Places; --Place) {
      Sink.put(digitCharacter(Place > First ? 0 : unsigned(Source.next())));
      if (Place == 0 && hasPoint())
        Sink.put('.');
    }
    if (!Fixed)
      suffix().write(Sink);
  }
};

/// `%a`, less its "0x". The first digit holds one bit, or four of a long double.
class HexNotation {
public:
  /// Negative `Wanted` places means as many as are needed. X is a value of the format `F`.
  template <class F>
  HexNotation(F, Wide X, long Wanted, bool AlwaysPoint = false, bool Upper = false)
      : AlwaysPoint(AlwaysPoint), Upper(Upper) {
    if (!X.isZero()) {
      Exponent = larger(X.Exponent, F::MinExponent) - (F::ExplicitOne ? 3 : 0);
      Value = integerPart(scale(X, 64 - Exponent));
    }
    Places = Wanted >= 0 ? Wanted : 16 - __builtin_ctzg(low(Value), 64) / 4;
    if (Places < 16) {
      const U128 Unit = U128(1) << (64 - 4 * Places);
      Value = (Value + Unit / 2 - ((Value & Unit) == 0)) & -Unit;
    }
    if (high(Value) == 16) {
      Value >>= 4;
      Exponent += 4;
    }
  }

  long length() const { return 1 + hasPoint() + Places + suffix().length(); }

  void write(auto &Sink) const {
    Sink.put(digitCharacter(unsigned(high(Value)), Upper));
    if (hasPoint())
      Sink.put('.');
    U64 Fraction = low(Value);
    for (long Place = 0; Place < Places; ++Place, Fraction <<= 4)
      Sink.put(digitCharacter(unsigned(Fraction >> 60), Upper));
    suffix().write(Sink);
  }

private:
  ExponentSuffix suffix() const { return {Upper ? 'P' : 'p', Exponent, 1}; }
  bool hasPoint() const { return Places > 0 || AlwaysPoint; }

  /// With 64 bits after the point.
  U128 Value = 0;
  long Places;
  int Exponent = 0;
  bool AlwaysPoint;
  bool Upper;
};

/// "inf" or "nan".
struct SpecialNotation {
  bool NaN;
  bool Upper = false;

  static long length() { return 3; }

  void write(auto &Sink) const {
    for (const char *Letter = NaN ? "nan" : "inf"; *Letter; ++Letter)
      Sink.put(Upper ? char(toUpper(*Letter)) : *Letter);
  }
};

} // namespace cxo::device
