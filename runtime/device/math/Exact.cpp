// The functions of <math.h> whose results are exact, or are one rounding of an exact value: all of
// them for long double, and for float and double those that the compiler does not map itself.

#include "runtime/device/math/Elementary.h"
#include "runtime/device/math/Real.h"

extern "C" unsigned long strtoul(const char *, char **, int) noexcept;

namespace cxo::device {
namespace {

using Extended = long double;

/// Beyond this, scaling any finite value overflows or underflows.
constexpr long ScaleLimit = 1 << 16;

template <class T> T splitExponent(T X, int *Exponent) {
  using F = Format<T>;
  *Exponent = 0;
  if (!isFinite(X) || X == 0)
    return X;
  if (abs(X) < Limits<T>::min()) {
    X *= T(0x1p64);
    *Exponent = -64;
  }
  const BitsOf<T> Bits = toBits(X);
  *Exponent += (int(Bits >> F::FractionBits) & F::TopField) - (F::Bias - 1);
  return fromBits<T>((Bits & (F::SignBit | F::FractionMask)) | BitsOf<T>(F::Bias - 1)
                                                                   << F::FractionBits);
}

/// x86 answers the least integer for zero and for NaN.
template <class Int, class T> Int exponentOf(T X) {
  if (isInfinite(X))
    return Limits<Int>::max();
  if (isNaN(X) || X == 0)
    return Limits<Int>::min();
  int Exponent = 0;
  splitExponent(X, &Exponent);
  return Exponent - 1;
}

template <class T> T significandOf(T X) {
  int Exponent = 0;
  return 2 * splitExponent(X, &Exponent);
}

template <class T> T splitFraction(T X, T Truncated, T *Whole) {
  *Whole = Truncated;
  return copySign(isInfinite(X) ? T(0) : X - Truncated, X);
}

/// X - N * Y, for N the quotient truncated or rounded to nearest. `Quotient` gets the low three
/// bits of the truncated quotient, plus the rounding. The operands have at most 64 bits each.
[[gnu::noinline]] Wide reduce(Wide X, Wide Y, bool Nearest, int *Quotient) {
  if (X.isNaN() || Y.isNaN())
    return chooseNaN(X, Y);
  if (X.isInfinite() || Y.isZero())
    return Wide::invalid();
  Wide Left = absolute(X);
  U64 Digits = 0;
  if (!lessInMagnitude(X, Y)) {
    const U64 Divisor = high(Y.Significand);
    U64 Remainder = high(X.Significand);
    Digits = Remainder >= Divisor;
    Remainder -= Digits * Divisor;
    for (int Distance = X.Exponent - Y.Exponent; Distance > 0; Distance -= 32) {
      const int Step = smaller(Distance, 32);
      const U128 Shifted = U128(Remainder) << Step;
      Remainder = U64(Shifted >> 32);
      Digits = (Digits << Step) + divideHalfWord(Remainder, U32(Shifted), Divisor);
    }
    Left = Wide::scaled(Remainder, Y.Exponent - 63);
  }
  int Count = int(Digits & 7);
  const Wide Half = scale(absolute(Y), -1);
  if (Nearest && (Left > Half || (Left == Half && Count % 2 != 0))) {
    Left = Left - absolute(Y);
    ++Count;
  }
  *Quotient = X.Negative != Y.Negative ? -Count : Count;
  return X.Negative ? -Left : Left;
}

template <class T> T remainderOf(T X, T Y, bool Nearest, int *Quotient = nullptr) {
  int Unused = 0;
  return narrow<T>(reduce(widen(X), widen(Y), Nearest, Quotient ? Quotient : &Unused));
}

template <class T> T stepToward(Wide X, Wide Target) {
  if (X.isNaN() || Target.isNaN())
    return narrow<T>(chooseNaN(X, Target));
  if (X == Target)
    return narrow<T>(Target);
  if (X.isInfinite())
    return X.Negative ? -Limits<T>::max() : Limits<T>::max();
  Wide Step = unitInLastPlace<T>(X);
  const bool Down = Target < X;
  const bool Inward = !X.isZero() && Down != X.Negative;
  if (Inward && X.Significand == Wide::TopBit && X.Exponent > Format<T>::MinExponent)
    Step = scale(Step, -1);
  return narrow<T>(withSign(X + withSign(Step, Down), X.isZero() ? Down : X.Negative));
}

template <class T> T stepToInfinity(T X, bool Negative) {
  return stepToward<T>(widen(X), Wide::infinity(Negative));
}

template <class T> T scaleBy(T X, long N) {
  return narrow<T>(scale(widen(X), int(clamp(N, -ScaleLimit, ScaleLimit))));
}

/// The obsolete `scalb`, whose exponent has a floating-point type.
template <class T> T scaleByReal(T X, T N) {
  if (!isFinite(N))
    return N < 0 ? X * T(0) : X * N;
  if (!isInteger(widen(N)))
    return NotANumber<T>;
  return scaleBy(X, long(clamp(N, T(-ScaleLimit), T(ScaleLimit))));
}

template <class T> T makeNaN(const char *Tag) {
  char *End = nullptr;
  const U64 Payload = *Tag >= '0' && *Tag <= '9' ? strtoul(Tag, &End, 0) : 0;
  const U64 Mask = (U64(1) << (Format<T>::Precision - 2)) - 1;
  return fromBits<T>(toBits(NotANumber<T>) | BitsOf<T>(End && !*End ? Payload & Mask : 0));
}

/// glibc's FP_NAN, FP_INFINITE, FP_NORMAL, FP_SUBNORMAL and FP_ZERO.
template <class T> int classify(T X) { return __builtin_fpclassify(0, 1, 4, 3, 2, X); }
template <class T> int infinitySign(T X) { return __builtin_isinf_sign(X); }
template <class T> int isSignaling(T X) { return __builtin_issignaling(X); }

enum Preference : std::uint8_t { Least = 0, Greatest = 1, ByMagnitude = 2, SkipNaN = 4 };

/// The IEEE 754 minimum and maximum operations, in which -0 is below +0.
template <class T> T select(T X, T Y, int Wanted) {
  if (isNaN(X) != isNaN(Y) && (Wanted & SkipNaN))
    return isNaN(X) ? Y : X;
  if (isNaN(X) || isNaN(Y))
    return X + Y;
  bool Less = X == Y ? signBit(X) : X < Y;
  if ((Wanted & ByMagnitude) && abs(X) != abs(Y))
    Less = abs(X) < abs(Y);
  return Less == bool(Wanted & Greatest) ? Y : X;
}

Extended rounded(Extended X, Rounding Mode) {
  return narrow<Extended>(roundToInteger(widen(X), Mode));
}

long roundedToLong(Extended Value, Rounding Mode) {
  const Wide X = roundToInteger(widen(Value), Mode);
  if (!(absolute(X) < Wide::scaled(1, 63)))
    return Limits<long>::min();
  return X.Negative ? -long(integerPart(X)) : long(integerPart(X));
}

/// The sign of the gamma function, as `lgamma_r` gives it.
template <class T> int gammaSign(T Value) {
  const Wide X = widen(Value);
  if (X.isZero())
    return X.Negative ? -1 : 1;
  return X.isOrdinary() && X.Negative && !isInteger(X) && !(integerPart(X) & 1) ? -1 : 1;
}

} // namespace

#define CXO_SELECT(T, Name, Wanted)                                                                \
  T Name(T X, T Y) noexcept { return select(X, Y, Wanted); }

#define CXO_DEFINE(T, S)                                                                           \
  T frexp##S(T X, int *Exponent) noexcept { return splitExponent(X, Exponent); }                   \
  int ilogb##S(T X) noexcept { return exponentOf<int>(X); }                                        \
  long llogb##S(T X) noexcept { return exponentOf<long>(X); }                                      \
  T significand##S(T X) noexcept { return significandOf(X); }                                      \
  T modf##S(T X, T *Whole) noexcept { return splitFraction(X, __builtin_trunc##S(X), Whole); }     \
  T remquo##S(T X, T Y, int *Quotient) noexcept { return remainderOf(X, Y, true, Quotient); }      \
  T drem##S(T X, T Y) noexcept { return remainderOf(X, Y, true); }                                 \
  T scalbln##S(T X, long N) noexcept { return scaleBy(X, N); }                                     \
  T scalb##S(T X, T N) noexcept { return scaleByReal(X, N); }                                      \
  T nexttoward##S(T X, Extended Y) noexcept { return stepToward<T>(widen(X), widen(Y)); }          \
  T nextup##S(T X) noexcept { return stepToInfinity(X, false); }                                   \
  T nextdown##S(T X) noexcept { return stepToInfinity(X, true); }                                  \
  T nan##S(const char *Tag) noexcept { return makeNaN<T>(Tag); }                                   \
  void sincos##S(T X, T *Sin, T *Cos) noexcept {                                                   \
    *Sin = __builtin_sin##S(X);                                                                    \
    *Cos = __builtin_cos##S(X);                                                                    \
  }                                                                                                \
  T lgamma##S##_r(T X, int *Sign) noexcept {                                                       \
    *Sign = gammaSign(X);                                                                          \
    return __builtin_lgamma##S(X);                                                                 \
  }                                                                                                \
  T gamma##S(T X) noexcept { return __builtin_lgamma##S(X); }                                      \
  int __fpclassify##S(T X) noexcept { return classify(X); }                                        \
  int __signbit##S(T X) noexcept { return signBit(X); }                                            \
  int __issignaling##S(T X) noexcept { return isSignaling(X); }                                    \
  int __isnan##S(T X) noexcept { return isNaN(X); }                                                \
  int isnan##S(T X) noexcept { return isNaN(X); }                                                  \
  int __isinf##S(T X) noexcept { return infinitySign(X); }                                         \
  int isinf##S(T X) noexcept { return infinitySign(X); }                                           \
  int __finite##S(T X) noexcept { return isFinite(X); }                                            \
  int finite##S(T X) noexcept { return isFinite(X); }                                              \
  CXO_SELECT(T, fminimum##S, Least)                                                                \
  CXO_SELECT(T, fmaximum##S, Greatest)                                                             \
  CXO_SELECT(T, fminimum_num##S, Least | SkipNaN)                                                  \
  CXO_SELECT(T, fmaximum_num##S, Greatest | SkipNaN)                                               \
  CXO_SELECT(T, fminimum_mag##S, Least | ByMagnitude)                                              \
  CXO_SELECT(T, fmaximum_mag##S, Greatest | ByMagnitude)                                           \
  CXO_SELECT(T, fminimum_mag_num##S, Least | ByMagnitude | SkipNaN)                                \
  CXO_SELECT(T, fmaximum_mag_num##S, Greatest | ByMagnitude | SkipNaN)                             \
  CXO_SELECT(T, fminmag##S, Least | ByMagnitude | SkipNaN)                                         \
  CXO_SELECT(T, fmaxmag##S, Greatest | ByMagnitude | SkipNaN)

extern "C" {

CXO_DEFINE(float, f)
CXO_DEFINE(double, )
CXO_DEFINE(Extended, l)

/// FE_TONEAREST, the only mode there is.
int fegetround() noexcept { return 0; }

Extended fabsl(Extended X) noexcept { return abs(X); }
Extended copysignl(Extended X, Extended Sign) noexcept { return copySign(X, Sign); }
CXO_SELECT(Extended, fminl, Least | SkipNaN)
CXO_SELECT(Extended, fmaxl, Greatest | SkipNaN)
Extended fdiml(Extended X, Extended Y) noexcept { return X <= Y ? 0 : X - Y; }

Extended floorl(Extended X) noexcept { return rounded(X, Rounding::Down); }
Extended ceill(Extended X) noexcept { return rounded(X, Rounding::Up); }
Extended truncl(Extended X) noexcept { return rounded(X, Rounding::TowardZero); }
Extended roundl(Extended X) noexcept { return rounded(X, Rounding::NearestAway); }
Extended roundevenl(Extended X) noexcept { return rounded(X, Rounding::NearestEven); }
Extended rintl(Extended X) noexcept { return roundevenl(X); }
Extended nearbyintl(Extended X) noexcept { return roundevenl(X); }
long lrintl(Extended X) noexcept { return roundedToLong(X, Rounding::NearestEven); }
long lroundl(Extended X) noexcept { return roundedToLong(X, Rounding::NearestAway); }
long long llrintl(Extended X) noexcept { return lrintl(X); }
long long llroundl(Extended X) noexcept { return lroundl(X); }

Extended fmodl(Extended X, Extended Y) noexcept { return remainderOf(X, Y, false); }
Extended remainderl(Extended X, Extended Y) noexcept { return remainderOf(X, Y, true); }
Extended ldexpl(Extended X, int N) noexcept { return scaleBy(X, N); }
Extended scalbnl(Extended X, int N) noexcept { return scaleBy(X, N); }
Extended nextafterl(Extended X, Extended Y) noexcept { return nexttowardl(X, Y); }

Extended logbl(Extended X) noexcept {
  if (X == 0)
    return -Infinity<Extended>;
  return isFinite(X) ? Extended(ilogbl(X)) : abs(X);
}

/// The product is exact in `Wide`.
Extended fmal(Extended X, Extended Y, Extended Z) noexcept {
  return narrow<Extended>(widen(X) * widen(Y) + widen(Z));
}

[[gnu::noinline]] Extended sqrtl(Extended Value) noexcept {
  const Wide X = widen(Value);
  if (!X.isOrdinary() || X.Negative)
    return narrow<Extended>(wide::sqrt(X));
  // The approximation is corrected to the integer square root of a 127- or 128-bit number.
  const U128 Square = X.Significand >> (X.Exponent & 1 ? 0 : 1);
  U64 Root = U64(smaller<U128>(integerPart(wide::sqrt(Wide::scaled(Square, 0))), ~U64(0)));
  while (U128(Root) * Root > Square)
    --Root;
  while (Square - U128(Root) * Root > 2 * U128(Root))
    ++Root;
  const bool Up = Square - U128(Root) * Root > Root;
  return narrow<Extended>(Wide::scaled(U128(Root) + Up, (X.Exponent >> 1) - 63));
}
}

} // namespace cxo::device
