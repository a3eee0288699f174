// Complex multiplication and division, with the infinities that Annex G of the C standard asks
// for. The formulas are those that round as the host's do.

#include "runtime/device/math/Complex.h"

using namespace cxo::device;

namespace {

template <class T> bool isInfinite(Complex<T> Z) {
  return __builtin_isinf(Z.Re) || __builtin_isinf(Z.Im);
}
template <class T> bool isFinite(Complex<T> Z) {
  return __builtin_isfinite(Z.Re) && __builtin_isfinite(Z.Im);
}
template <class T> bool isLost(Complex<T> Z) { return isNaN(Z.Re) && isNaN(Z.Im); }

/// Keeps only the direction of an infinite number, and drops the NaNs of any other.
template <class T> Complex<T> tame(Complex<T> Z) {
  const bool Infinite = isInfinite(Z);
  const auto Part = [Infinite](T X) {
    return Infinite || isNaN(X) ? copySign(T(__builtin_isinf(X) ? 1 : 0), X) : X;
  };
  return {Part(Z.Re), Part(Z.Im)};
}

template <class T> Complex<T> product(Complex<T> X, Complex<T> Y) {
  return {X.Re * Y.Re - X.Im * Y.Im, X.Re * Y.Im + X.Im * Y.Re};
}
template <class T> Complex<T> conjugate(Complex<T> Z) { return {Z.Re, -Z.Im}; }
template <class T> Complex<T> times(T Factor, Complex<T> Z) {
  return {Factor * Z.Re, Factor * Z.Im};
}

template <class T> Native<T> multiply(Complex<T> X, Complex<T> Y) {
  Complex<T> Z = product(X, Y);
  if (isLost(Z) &&
      (isInfinite(X) || isInfinite(Y) || isInfinite(times(X.Re, Y)) || isInfinite(times(X.Im, Y))))
    Z = times(Infinity<T>, product(tame(X), tame(Y)));
  return toNative<T>(Z);
}

/// Scaling both by a power of two changes nothing but what would overflow or underflow.
template <class T> void rescale(Complex<T> &X, Complex<T> &Y) {
  const T Divisor = larger(abs(Y.Re), abs(Y.Im));
  constexpr T Huge = Limits<T>::max() / 2;
  constexpr T Epsilon = Limits<T>::epsilon();
  const bool Tiny = smaller(abs(X.Re), abs(X.Im)) < Limits<T>::min() &&
                    larger(Divisor, larger(abs(X.Re), abs(X.Im))) < Huge * Epsilon;
  if (Divisor >= Huge || Divisor < Epsilon || Tiny) {
    const T Factor = Divisor >= Huge ? T(0.5) : 1 / Epsilon;
    X = times(Factor, X);
    Y = times(Factor, Y);
  }
}

/// Smith's method, which divides through by the larger part of the divisor.
template <class T> Complex<T> quotient(Complex<T> X, Complex<T> Y) {
  const bool Steep = abs(Y.Re) < abs(Y.Im);
  const T Big = Steep ? Y.Im : Y.Re;
  const T Small = Steep ? Y.Re : Y.Im;
  const T Ratio = Small / Big;
  const T Denominator = Small * Ratio + Big;
  const bool Underflowed = !(abs(Ratio) > Limits<T>::min());
  const T Re = Underflowed ? Small * (X.Re / Big) : X.Re * Ratio;
  const T Im = Underflowed ? Small * (X.Im / Big) : X.Im * Ratio;
  if (Steep)
    return {(Re + X.Im) / Denominator, (Im - X.Re) / Denominator};
  return {(Im + X.Re) / Denominator, (X.Im - Re) / Denominator};
}

/// In double the plain formula can neither overflow nor underflow.
Complex<float> quotient(Complex<float> X, Complex<float> Y) {
  const double A = X.Re, B = X.Im, C = Y.Re, D = Y.Im;
  const double Denominator = C * C + D * D;
  return {float((A * C + B * D) / Denominator), float((B * C - A * D) / Denominator)};
}

template <class T> Native<T> divide(Complex<T> X, Complex<T> Y) {
  if constexpr (sizeof(T) > sizeof(float))
    rescale(X, Y);
  Complex<T> Z = quotient(X, Y);
  if (isLost(Z)) {
    if (Y.Re == 0 && Y.Im == 0 && !isLost(X))
      Z = times(copySign(Infinity<T>, Y.Re), X);
    else if (isInfinite(X) && isFinite(Y))
      Z = times(Infinity<T>, product(tame(X), conjugate(Y)));
    else if (isFinite(X) && isInfinite(Y))
      Z = times(T(0), product(X, conjugate(tame(Y))));
  }
  return toNative<T>(Z);
}

} // namespace

#define CXO_DEFINE(T, Mode)                                                                        \
  extern "C" Native<T> __mul##Mode##3(T A, T B, T C, T D) noexcept {                               \
    return multiply<T>({A, B}, {C, D});                                                            \
  }                                                                                                \
  extern "C" Native<T> __div##Mode##3(T A, T B, T C, T D) noexcept {                               \
    return divide<T>({A, B}, {C, D});                                                              \
  }
CXO_DEFINE(float, sc)
CXO_DEFINE(double, dc)
CXO_DEFINE(long double, xc)
