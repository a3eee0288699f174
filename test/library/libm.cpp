// Every real function of libm in float and double, within the bounds in docs/math.md. The first
// build calls the functions by name; the second makes LLVM's intrinsics of those that have one.
//
// RUN: %cxx -O1 -fno-builtin %s -o %t.calls
// RUN: %run %t.calls
// RUN: %cxx -O1 -fno-math-errno -DINTRINSICS %s -o %t.intrinsics
// RUN: %run %t.intrinsics

#include "Inputs/agree.hpp"

// The float or the double version of a function.
#define CALL(name, ...)                                                                            \
  [&] {                                                                                            \
    if constexpr (single)                                                                          \
      return ::name##f(__VA_ARGS__);                                                               \
    else                                                                                           \
      return ::name(__VA_ARGS__);                                                                  \
  }()
#define EXACT(name, ...) t.note(#name, CALL(name, __VA_ARGS__))

// Measures from the host's long double result.
#define BOUNDED(name, allowed, ...)                                                                \
  do {                                                                                             \
    T ideal = 0;                                                                                   \
    if constexpr (Thread::on_host)                                                                 \
      ideal = T(::name##l(__VA_ARGS__));                                                           \
    t.compare(#name, CALL(name, __VA_ARGS__), ideal, allowed);                                     \
  } while (false)
#define ULPS(name, in_float, in_double, ...)                                                       \
  BOUNDED(name, {double(single ? (in_float) : (in_double))}, __VA_ARGS__)

template <class T, class Thread> void inexact(Thread &t, T x, T y) {
  constexpr bool single = sizeof(T) == 4;
  ULPS(acos, 2, 2, x);
  ULPS(acosh, 4, 3, x);
  ULPS(asin, 2, 2, x);
  ULPS(asinh, 3, 3, x);
  ULPS(atan, 2, 2, x);
  ULPS(atan2, 3, 2, x, y);
  ULPS(atanh, 3, 2, x);
  ULPS(cbrt, 1, 1, x);
  ULPS(cos, 2, 2, x);
  ULPS(cosh, 2, 1, x);
  ULPS(erf, 2, 2, x);
  ULPS(erfc, 4, 5, x);
  ULPS(exp, 2, 1, x);
  ULPS(exp10, 2, 1, x);
  ULPS(exp2, 2, 1, x);
  ULPS(expm1, 1, 1, x);
  ULPS(hypot, 3, 2, x, y);
  ULPS(log, 1, 1, x);
  ULPS(log10, 2, 1, x);
  ULPS(log1p, 1, 1, x);
  ULPS(log2, 1, 1, x);
  ULPS(pow, 4, 2, x, y);
  ULPS(sin, 2, 2, x);
  ULPS(sinh, 3, 2, x);
  ULPS(tan, 4, 2, x);
  ULPS(tanh, 2, 1, x);
  ULPS(tgamma, 5, 10, x);
  if (!(x > -23.001 && x < -2.26)) {
    ULPS(lgamma, 6, 4, x);
    ULPS(gamma, 6, 4, x);
  }

  T sine = 0;
  T cosine = 0;
  CALL(sincos, y, &sine, &cosine);
  NEAR(2, sine);
  NEAR(2, cosine);

  const agree::tolerance far{0, single ? 2.2e-6 : 5e-12};
  const agree::tolerance bessel = std::abs(x) < 8 ? agree::tolerance{single ? 9 : 7} : far;
  BOUNDED(j0, bessel, x);
  BOUNDED(j1, bessel, x);
  BOUNDED(y0, bessel, x);
  BOUNDED(y1, bessel, x);
  const int order = t.between(2, 5);
  if (x > 8) {
    BOUNDED(jn, far, order, x);
    BOUNDED(yn, far, order, x);
  }
}

template <class T, class Thread> void exact(Thread &t, T x, T y) {
  constexpr bool single = sizeof(T) == 4;
  const T z = t.template real<T>();
  const int scale = t.between(0, 1) ? t.between(-40, 40) : t.between(-2200, 2200);
  EXACT(ceil, x);
  EXACT(copysign, x, std::isnan(y) ? 1 : y);
  EXACT(drem, x, y);
  EXACT(fabs, x);
  EXACT(fdim, x, y);
  EXACT(finite, x);
  EXACT(floor, x);
  EXACT(fma, x, y, z);
  EXACT(fmod, x, y);
  EXACT(ilogb, x);
  EXACT(ldexp, x, scale);
  EXACT(llogb, x);
  EXACT(logb, x);
  EXACT(nan, "");
  EXACT(nearbyint, x);
  EXACT(nextafter, x, y);
  EXACT(nextdown, x);
  EXACT(nexttoward, x, y);
  EXACT(nextup, x);
  EXACT(remainder, x, y);
  EXACT(rint, x);
  EXACT(round, x);
  EXACT(roundeven, x);
  EXACT(scalb, x, T(scale));
  EXACT(scalbln, x, scale);
  EXACT(scalbn, x, scale);
  EXACT(significand, x);
  EXACT(sqrt, x);
  EXACT(trunc, x);
  EXACT(fmaximum, x, y);
  EXACT(fmaximum_mag, x, y);
  EXACT(fmaximum_mag_num, x, y);
  EXACT(fmaximum_num, x, y);
  EXACT(fminimum, x, y);
  EXACT(fminimum_mag, x, y);
  EXACT(fminimum_mag_num, x, y);
  EXACT(fminimum_num, x, y);
  // Of two zeros, these may return either.
  if (x != 0 || y != 0) {
    EXACT(fmax, x, y);
    EXACT(fmaxmag, x, y);
    EXACT(fmin, x, y);
    EXACT(fminmag, x, y);
  }
  if (std::abs(x) < 0x1p63) {
    EXACT(llrint, x);
    EXACT(llround, x);
    EXACT(lrint, x);
    EXACT(lround, x);
  }

  int second = 0;
  T whole = 0;
  EXACT(frexp, x, &second);
  SAME(std::isfinite(x) ? second : 0);
  EXACT(remquo, x, y, &second);
  SAME(std::isfinite(x) && y != 0 && !std::isnan(y) ? second : 0);
  EXACT(modf, x, &whole);
  SAME(whole);
  if (std::isfinite(single ? ::lgammaf_r(float(x), &second) : ::lgamma_r(x, &second)))
    SAME(second);

  SAME(std::fpclassify(x));
  SAME(std::isnormal(x) + 2 * std::isinf(x) + 4 * std::isunordered(x, y));
  SAME(std::isless(x, y) + 2 * std::islessgreater(x, y) + 4 * std::isgreaterequal(x, y));
}

// What only Clang's builtins reach, and the vector forms.
template <class T, class Thread> void builtins(Thread &t, T x, T y) {
  constexpr bool single = sizeof(T) == 4;
  const int power = t.between(-6, 6);
  SAME(single ? __builtin_powif(float(x), power) : __builtin_powi(x, power));
  SAME(__builtin_elementwise_maximum(x, y));
  SAME(__builtin_elementwise_minimum(x, y));
  SAME(__builtin_elementwise_maximumnum(x, y));
  SAME(__builtin_elementwise_minimumnum(x, y));
  SAME(__builtin_elementwise_canonicalize(x));

  using vector [[gnu::vector_size(2 * sizeof(T))]] = T;
  const vector v{x, y};
  const vector w{y, x};
#define LANES(ulps, name, ...)                                                                     \
  do {                                                                                             \
    const vector result = __builtin_elementwise_##name(__VA_ARGS__);                               \
    t.note("vector " #name, T(result[0]), {ulps});                                                 \
    t.note("vector " #name, T(result[1]), {ulps});                                                 \
  } while (false)
  LANES(3, sin, v);
  LANES(3, exp10, v);
  LANES(2, log, v);
  LANES(5, pow, v, w);
  LANES(4, atan2, v, w);
  LANES(0, fmod, v, w);
  LANES(0, fma, v, w, v);
  LANES(0, round, v);
  LANES(0, sqrt, v);
}

template <class T, class Thread> void all(Thread &t) {
  const T x = t.template real<T>();
  const T y = t.template real<T>();
  inexact(t, x, y);
  exact(t, x, y);
#ifdef INTRINSICS
  builtins(t, x, y);
#endif
}

int main() {
  return agree::run(2048, [](auto &t) {
    all<float>(t);
    all<double>(t);
  });
}
