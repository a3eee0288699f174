// long double and __int128, which no GPU has.
//
// RUN: %cxx -O1 -fno-builtin -w %s -o %t
// RUN: %run %t

#include "Inputs/agree.hpp"

#include <array>

using int128 = __int128;
using uint128 = unsigned __int128;

void integers(auto &t) {
  const auto draw = [&] {
    const uint128 high = uint128(t.bits()) << 64;
    const uint128 all = high | t.bits();
    return all >> t.between(0, 127);
  };
  const auto halves = [](uint128 n) {
    return std::array{std::uint64_t(n >> 64), std::uint64_t(n)};
  };
  const uint128 a = draw();
  const uint128 b = draw() | 1;
  SAME(halves(a / b));
  SAME(halves(a % b));
  SAME(halves(int128(-a) / int128(b)));
  SAME(halves(int128(-a) % int128(b)));
  SAME(float(a));
  SAME(double(int128(-a)));
  SAME(static_cast<long double>(a));
  SAME(static_cast<long double>(int128(-a)));
  SAME(halves(uint128(float(a >> 1))));
  SAME(halves(int128(-double(a >> 2))));
  SAME(halves(uint128(static_cast<long double>(a) / 3)));
  SAME(halves(int128(static_cast<long double>(a) / -3)));
}

void exact(auto &t, long double x, long double y) {
  const int scale = t.between(-17000, 17000);
  SAME(x + y);
  SAME(x - y);
  SAME(x * y);
  SAME(x / y);
  SAME(-x);
  SAME((x < y) + 2 * (x <= y) + 4 * (x == y) + 8 * (x != y) + 16 * (x > y) + 32 * (x >= y));
  SAME(std::fpclassify(x));
  SAME(float(x));
  SAME(double(x));
  SAME(ceill(x));
  SAME(copysignl(x, std::isnan(y) ? 1 : y));
  SAME(fabsl(x));
  SAME(fdiml(x, y));
  SAME(floorl(x));
  SAME(fmal(x, y, x));
  SAME(fmaxl(x, y) + 0);
  SAME(fminl(x, y) + 0);
  SAME(fmodl(x, y));
  SAME(ilogbl(x));
  SAME(ldexpl(x, scale));
  SAME(logbl(x));
  SAME(nanl(""));
  SAME(nearbyintl(x));
  SAME(nextafterl(x, y));
  SAME(nexttowardl(x, y));
  SAME(remainderl(x, y));
  SAME(rintl(x));
  SAME(roundevenl(x));
  SAME(roundl(x));
  SAME(scalblnl(x, scale));
  SAME(scalbnl(x, scale));
  SAME(sqrtl(x));
  SAME(truncl(x));
  SAME(__builtin_powil(x, scale % 9));
  SAME(__builtin_elementwise_floor(x));
  SAME(__builtin_elementwise_fmod(x, y));
  SAME(__builtin_elementwise_sqrt(x));
  if (fabsl(x) < 0x1p31L) {
    SAME(int(x));
    SAME(std::uint64_t(x * x));
    SAME(llrintl(x) + lrintl(x));
    SAME(llroundl(x) + lroundl(x));
  }

  int second = 0;
  long double whole = 0;
  SAME(frexpl(x, &second));
  SAME(second);
  SAME(remquol(x, y, &second));
  SAME(second);
  SAME(modfl(x, &whole));
  SAME(whole);
}

void inexact(auto &t, long double x, long double y) {
  NEAR(3, acosl(x));
  NEAR(3, acoshl(x));
  NEAR(3, asinl(x));
  NEAR(3, asinhl(x));
  NEAR(3, atanl(x));
  NEAR(3, atan2l(x, y));
  NEAR(3, atanhl(x));
  NEAR(3, cbrtl(x));
  NEAR(3, cosl(x));
  NEAR(3, coshl(x));
  NEAR(3, erfl(x));
  NEAR(5, erfcl(x));
  NEAR(3, expl(x));
  NEAR(3, exp10l(x));
  NEAR(3, exp2l(x));
  NEAR(3, expm1l(x));
  NEAR(3, hypotl(x, y));
  NEAR(5, lgammal(x));
  NEAR(3, logl(x));
  NEAR(3, log10l(x));
  NEAR(3, log1pl(x));
  NEAR(3, log2l(x));
  NEAR(3, powl(x, y));
  NEAR(3, sinl(x));
  NEAR(3, sinhl(x));
  NEAR(3, tanl(x));
  NEAR(3, tanhl(x));
  NEAR(5, tgammal(x));
  const agree::tolerance bessel{64, 0x1p-59};
  t.note("j0l", j0l(x), bessel);
  t.note("j1l", j1l(x), bessel);
  t.note("jnl", jnl(3, x), bessel);
  t.note("y0l", y0l(x), bessel);
  t.note("y1l", y1l(x), bessel);
  t.note("ynl", ynl(3, x), bessel);
}

int main() {
  return agree::run(512, [](auto &t) {
    const auto x = t.template real<long double>();
    const auto y = t.template real<long double>();
    integers(t);
    exact(t, x, y);
    inexact(t, x, y);
  });
}
