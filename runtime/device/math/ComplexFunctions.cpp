// The functions of <complex.h>, with the special values of Annex G of the C standard. Each is
// written once for double and long double; float is computed in double. The inverse functions
// follow Kahan, "Branch Cuts for Complex Elementary Functions" (1987).

#include "runtime/device/math/Complex.h"

namespace cxo::device {
namespace {

template <class T> constexpr T HalfPi = T(1.570796326794896619231321691639751442L);
template <class T> constexpr T Ln2 = T(0.693147180559945309417232121458176568L);
template <class T> constexpr T Log10E = T(0.434294481903251827651128918916605082L);
/// The largest integer whose exponential is finite.
template <class T> constexpr T ExpLimit = T(int((Limits<T>::max_exponent - 1) * 0.6931471805599));
/// Beside a number above this, 1 is lost to rounding.
template <class T> constexpr T Huge = 1 / Limits<T>::epsilon();

template <class T> Complex<T> timesI(Complex<T> Z) { return {-Z.Im, Z.Re}; }
template <class T> Complex<T> overI(Complex<T> Z) { return {Z.Im, -Z.Re}; }

template <class T> [[gnu::noinline]] Complex<T> squareRoot(Complex<T> Z) {
  auto [X, Y] = Z;
  if (isInfinite(Y))
    return {Infinity<T>, Y};
  if (isInfinite(X)) {
    const T Other = isNaN(Y) ? Y : T(0);
    return X > 0 ? Complex<T>{X, copySign(Other, Y)} : Complex<T>{Other, copySign(X, Y)};
  }
  if (Y == 0 && !isNaN(X))
    return X < 0 ? Complex<T>{0, copySign(sqrt(-X), Y)} : Complex<T>{abs(sqrt(X)), Y};

  const T Most = larger(abs(X), abs(Y));
  T Scale = 1;
  if (Most > Limits<T>::max() / 4)
    Scale = T(0.5);
  else if (Most < Limits<T>::min() * 4)
    Scale = Huge<T>;
  const T Square = Scale * Scale;
  const T Big = sqrt((abs(X) * Square + hypot(X * Square, Y * Square)) / 2) / Scale;
  const T Small = X == 0 ? Big : abs(Y) / (2 * Big);
  return X < 0 ? Complex<T>{Small, copySign(Big, Y)} : Complex<T>{Big, copySign(Small, Y)};
}

/// Factor * e^X for X above `ExpLimit`, which is finite if the factor is small enough.
template <class T> T timesHugeExp(T Factor, T X) {
  for (int Step = 0; Step < 2 && X > ExpLimit<T>; ++Step) {
    Factor *= exp(ExpLimit<T>);
    X -= ExpLimit<T>;
  }
  return Factor == 0 ? Factor : Factor * exp(X);
}

template <class T> [[gnu::noinline]] Complex<T> exponential(Complex<T> Z) {
  auto [X, Y] = Z;
  if (Y == 0)
    return {exp(X), Y};
  if (isInfinite(X) && !isFinite(Y))
    return X > 0 ? Complex<T>{X, NotANumber<T>} : Complex<T>{0, copySign(T(0), Y)};
  const T Cos = cos(Y);
  const T Sin = sin(Y);
  if (X > ExpLimit<T>)
    return {timesHugeExp(Cos, X), timesHugeExp(Sin, X)};
  const T Radius = exp(X);
  return {Radius * Cos, Radius * Sin};
}

/// X^2 + Y^2 - 1, whose terms cancel near the unit circle. X must be the larger.
template <class T> [[gnu::noinline]] T normMinusOne(T X, T Y) {
  return narrow<T>(widen(X) * widen(X) - 1 + widen(Y) * widen(Y));
}

template <class T> [[gnu::noinline]] Complex<T> logarithm(Complex<T> Z) {
  const T Angle = atan2(Z.Im, Z.Re);
  if (!isFinite(Z.Re) || !isFinite(Z.Im))
    return {hypot(Z.Re, Z.Im), Angle};
  const T X = larger(abs(Z.Re), abs(Z.Im));
  const T Y = smaller(abs(Z.Re), abs(Z.Im));
  if (X > Limits<T>::max() / 2)
    return {log(hypot(X / 2, Y / 2)) + Ln2<T>, Angle};
  if (X < Limits<T>::min())
    return {log(hypot(X * Huge<T>, Y * Huge<T>)) - (Limits<T>::digits - 1) * Ln2<T>, Angle};
  if (X >= 1 && X < 2)
    return {log1p((X - 1) * (X + 1) + Y * Y) / 2, Angle};
  if (X >= T(0.5) && X < 1)
    return {log1p(normMinusOne(X, Y)) / 2, Angle};
  return {log(hypot(X, Y)), Angle};
}

template <class T> Complex<T> logarithm10(Complex<T> Z) {
  const Complex<T> L = logarithm(Z);
  return {L.Re * Log10E<T>, L.Im * Log10E<T>};
}

template <class T> Complex<T> power(Complex<T> Base, Complex<T> Exponent) {
  return exponential(fromNative<T>(toNative<T>(Exponent) * toNative<T>(logarithm(Base))));
}

template <class T> [[gnu::noinline]] Complex<T> hyperbolicSine(Complex<T> Z) {
  auto [X, Y] = Z;
  if (Y == 0)
    return {sinh(X), Y};
  if (!isFinite(Y))
    return {X == 0 || isInfinite(X) ? X : NotANumber<T>, NotANumber<T>};
  const T Cos = cos(Y);
  const T Sin = sin(Y);
  if (abs(X) > ExpLimit<T>)
    return {timesHugeExp(X < 0 ? -Cos : Cos, abs(X) - 1) * (exp(T(1)) / 2),
            timesHugeExp(Sin, abs(X) - 1) * (exp(T(1)) / 2)};
  return {sinh(X) * Cos, cosh(X) * Sin};
}

template <class T> [[gnu::noinline]] Complex<T> hyperbolicCosine(Complex<T> Z) {
  auto [X, Y] = Z;
  if (Y == 0)
    return {cosh(X), isNaN(X) ? Y : Y * copySign(T(1), X)};
  if (!isFinite(Y))
    return {isInfinite(X) ? Infinity<T> : NotANumber<T>, X == 0 ? T(0) : NotANumber<T>};
  const T Cos = cos(Y);
  const T Sin = sin(Y);
  if (abs(X) > ExpLimit<T>)
    return {timesHugeExp(Cos, abs(X) - 1) * (exp(T(1)) / 2),
            timesHugeExp(X < 0 ? -Sin : Sin, abs(X) - 1) * (exp(T(1)) / 2)};
  return {cosh(X) * Cos, sinh(X) * Sin};
}

template <class T> [[gnu::noinline]] Complex<T> hyperbolicTangent(Complex<T> Z) {
  auto [X, Y] = Z;
  if (!isFinite(Y)) {
    if (isInfinite(X))
      return {copySign(T(1), X), copySign(T(0), Y)};
    return {X == 0 ? X : NotANumber<T>, NotANumber<T>};
  }
  if (isNaN(X))
    return {X, Y == 0 ? Y : X};
  const T Cos = cos(Y);
  const T Sin = sin(Y);
  if (abs(X) > ExpLimit<T> / 4) {
    const T Decay = exp(-abs(X));
    return {copySign(T(1), X), 4 * Sin * Cos * Decay * Decay};
  }
  const T Sinh = sinh(X);
  const T Denominator = Sinh * Sinh + Cos * Cos;
  return {Sinh * cosh(X) / Denominator, Sin * Cos / Denominator};
}

/// The parts from which arcsine and arccosine are made. For Z in the upper half plane, the
/// arccosine is atan2(Adjacent, Re) - i * Height and the arcsine atan2(Re, Adjacent) + i * Height.
template <class T> struct Triangle {
  T Adjacent;
  T Height;
};

template <class T> [[gnu::noinline]] Triangle<T> triangle(Complex<T> Z) {
  const T X = abs(Z.Re);
  const T Y = abs(Z.Im);
  if (!(X < Huge<T> && Y < Huge<T>))
    return {Y, logarithm(Z).Re + Ln2<T>};
  // On the imaginary axis, scaling aside, the formulas below would square a tiny Y to zero.
  if (X < 1 / Huge<T> && Y < 1 / Huge<T>)
    return {1, Y};
  const Complex<T> Minus = squareRoot<T>({1 - X, Y});
  const Complex<T> Plus = squareRoot<T>({1 + X, Y});
  return {Minus.Re * Plus.Re + Minus.Im * Plus.Im, asinh(Minus.Re * Plus.Im + Minus.Im * Plus.Re)};
}

template <class T> Complex<T> arcsine(Complex<T> Z) {
  const auto [Adjacent, Height] = triangle(Z);
  if (isNaN(Z.Re) && Z.Im == 0)
    return {Z.Re, Z.Re};
  return {Z.Re == 0 ? Z.Re : atan2(Z.Re, Adjacent), copySign(Height, Z.Im)};
}

template <class T> Complex<T> arccosine(Complex<T> Z) {
  const auto [Adjacent, Height] = triangle(Z);
  return {Z.Re == 0 ? HalfPi<T> : atan2(Adjacent, Z.Re), -copySign(Height, Z.Im)};
}

template <class T> Complex<T> areaCosine(Complex<T> Z) {
  const Complex<T> W = arccosine(Z);
  return {abs(W.Im), copySign(W.Re, Z.Im)};
}

template <class T> [[gnu::noinline]] Complex<T> areaTangent(Complex<T> Z) {
  const T X = abs(Z.Re);
  const T Y = abs(Z.Im);
  const auto Signed = [Z](T Re, T Im) {
    return Complex<T>{copySign(Re, Z.Re), copySign(Im, Z.Im)};
  };
  if (isInfinite(X) || isInfinite(Y))
    return Signed(0, isNaN(Y) ? Y : HalfPi<T>);
  if (isNaN(X) || isNaN(Y))
    return Signed(X == 0 ? X : NotANumber<T>, NotANumber<T>);
  if (X > Huge<T> * 16 || Y > Huge<T> * 16) {
    const T Half = hypot(X / 2, Y / 2);
    return Signed(X / Half / Half / 4, HalfPi<T>);
  }
  const T Re = X == 1 && Y < 1 / Huge<T> ? (Ln2<T> - log(Y)) / 2
                                         : log1p(4 * X / ((1 - X) * (1 - X) + Y * Y)) / 4;
  const T Most = larger(X, Y);
  const T Least = smaller(X, Y);
  const T Inside = Most >= T(0.5) && Most < 1 ? -normMinusOne(Most, Least)
                                              : (1 - Most) * (1 + Most) - Least * Least;
  return Signed(Re, atan2(2 * Y, Inside == 0 ? T(0) : Inside) / 2);
}

template <class T> Complex<T> sine(Complex<T> Z) { return overI(hyperbolicSine(timesI(Z))); }
template <class T> Complex<T> cosine(Complex<T> Z) { return hyperbolicCosine(timesI(Z)); }
template <class T> Complex<T> tangent(Complex<T> Z) { return overI(hyperbolicTangent(timesI(Z))); }
template <class T> Complex<T> arctangent(Complex<T> Z) { return overI(areaTangent(timesI(Z))); }
template <class T> Complex<T> areaSine(Complex<T> Z) { return overI(arcsine(timesI(Z))); }
template <class T> Complex<T> conjugate(Complex<T> Z) { return {Z.Re, -Z.Im}; }
template <class T> Complex<T> project(Complex<T> Z) {
  return isInfinite(Z.Re) || isInfinite(Z.Im) ? Complex<T>{Infinity<T>, copySign(T(0), Z.Im)} : Z;
}

} // namespace

#define CXO_UNARY(T, Working, Name, Function)                                                      \
  Native<T> Name(Native<T> Z) noexcept { return toNative<T>(Function(fromNative<Working>(Z))); }

#define CXO_DEFINE(T, Working, S)                                                                  \
  CXO_UNARY(T, Working, csqrt##S, squareRoot)                                                      \
  CXO_UNARY(T, Working, cexp##S, exponential)                                                      \
  CXO_UNARY(T, Working, clog##S, logarithm)                                                        \
  CXO_UNARY(T, Working, clog10##S, logarithm10)                                                    \
  CXO_UNARY(T, Working, csin##S, sine)                                                             \
  CXO_UNARY(T, Working, ccos##S, cosine)                                                           \
  CXO_UNARY(T, Working, ctan##S, tangent)                                                          \
  CXO_UNARY(T, Working, csinh##S, hyperbolicSine)                                                  \
  CXO_UNARY(T, Working, ccosh##S, hyperbolicCosine)                                                \
  CXO_UNARY(T, Working, ctanh##S, hyperbolicTangent)                                               \
  CXO_UNARY(T, Working, casin##S, arcsine)                                                         \
  CXO_UNARY(T, Working, cacos##S, arccosine)                                                       \
  CXO_UNARY(T, Working, catan##S, arctangent)                                                      \
  CXO_UNARY(T, Working, casinh##S, areaSine)                                                       \
  CXO_UNARY(T, Working, cacosh##S, areaCosine)                                                     \
  CXO_UNARY(T, Working, catanh##S, areaTangent)                                                    \
  CXO_UNARY(T, T, conj##S, conjugate)                                                              \
  CXO_UNARY(T, T, cproj##S, project)                                                               \
  Native<T> cpow##S(Native<T> Base, Native<T> Exponent) noexcept {                                 \
    return toNative<T>(power(fromNative<Working>(Base), fromNative<Working>(Exponent)));           \
  }                                                                                                \
  T creal##S(Native<T> Z) noexcept { return __real__ Z; }                                          \
  T cimag##S(Native<T> Z) noexcept { return __imag__ Z; }                                          \
  T cabs##S(Native<T> Z) noexcept { return __builtin_hypot##S(__real__ Z, __imag__ Z); }           \
  T carg##S(Native<T> Z) noexcept { return __builtin_atan2##S(__imag__ Z, __real__ Z); }

extern "C" {
CXO_DEFINE(float, double, f)
CXO_DEFINE(double, double, )
CXO_DEFINE(long double, long double, l)
}

} // namespace cxo::device
