// Division of 128-bit integers, and their conversions to and from floating point.

#include "runtime/device/support/Formats.h"

using namespace cxo::device;

namespace {

struct Division {
  U128 Quotient;
  U128 Remainder;
};

/// Long division, after shifting both operands until the divisor's top bit is set.
[[gnu::always_inline]] inline Division divide(U128 A, U128 B) {
  if (high(B) != 0) {
    const int Shift = __builtin_clzll(high(B));
    U128 Remainder = A >> (64 - Shift);
    const U64 Quotient = divideWord(Remainder, low(A) << Shift, B << Shift);
    return {Quotient, Remainder >> Shift};
  }
  if (high(A) == 0)
    return {low(A) / low(B), low(A) % low(B)};
  const U64 Upper = high(A) < low(B) ? 0 : high(A) / low(B);
  const int Shift = __builtin_clzll(low(B));
  const U128 Rest = join(high(A) - Upper * low(B), low(A)) << Shift;
  U64 Remainder = high(Rest);
  const U64 Lower = divideWord(Remainder, low(Rest), low(B) << Shift);
  return {join(Upper, Lower), Remainder >> Shift};
}

I128 negateIf(bool Negative, U128 N) { return I128(Negative ? -N : N); }

template <class T> I128 truncate(T Value) {
  const Wide X = widen(Value);
  return negateIf(X.Negative, integerPart(X));
}

template <class T> T convert(I128 N) { return narrow<T>(Wide::scaled(magnitude(N), 0, N < 0)); }

} // namespace

extern "C" {

U128 __udivti3(U128 A, U128 B) noexcept { return divide(A, B).Quotient; }
U128 __umodti3(U128 A, U128 B) noexcept { return divide(A, B).Remainder; }
I128 __divti3(I128 A, I128 B) noexcept {
  return negateIf((A < 0) != (B < 0), __udivti3(magnitude(A), magnitude(B)));
}
I128 __modti3(I128 A, I128 B) noexcept {
  return negateIf(A < 0, __umodti3(magnitude(A), magnitude(B)));
}

float __floattisf(I128 N) noexcept { return convert<float>(N); }
double __floattidf(I128 N) noexcept { return convert<double>(N); }
float __floatuntisf(U128 N) noexcept { return narrow<float>(Wide::scaled(N, 0)); }
double __floatuntidf(U128 N) noexcept { return narrow<double>(Wide::scaled(N, 0)); }

I128 __fixsfti(float X) noexcept { return truncate(X); }
I128 __fixdfti(double X) noexcept { return truncate(X); }
U128 __fixunssfti(float X) noexcept { return U128(truncate(X)); }
U128 __fixunsdfti(double X) noexcept { return U128(truncate(X)); }
}
