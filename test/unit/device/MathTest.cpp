// The bounds here are distances from glibc, so they include its own error.

#include "Library.h"

#include <complex>

namespace cxo::test {
namespace {

using Extended = long double;

template <class T> double distance(T Actual, T Expected) {
  if constexpr (std::is_floating_point_v<T>)
    return ulps(Actual, Expected);
  else
    return Actual == Expected ? 0 : INFINITY;
}

template <class T> T draw(Random &R) {
  if constexpr (std::is_floating_point_v<T>)
    return R.real<T>();
  else
    return R.among<T>({R.between(-70, 70), R.between(-40000, 40000), T(R.bits())});
}

/// Reports the worst of `Trials` random calls of each function.
template <class Result, class... Args>
void check(const std::string &Suffix, std::initializer_list<const char *> Names, double Bound = 0,
           int Trials = 5000) {
  for (const char *Name : Names) {
    const Both<Result(Args...)> Function(Name + Suffix);
    Random R;
    double Worst = 0;
    std::string Where;
    for (int Trial = 0; Trial < Trials; ++Trial) {
      const std::tuple<Args...> In{draw<Args>(R)...};
      const Result Ours = std::apply(Function.Device, In);
      const Result Theirs = std::apply(Function.Host, In);
      if (distance(Ours, Theirs) > Worst) {
        Worst = distance(Ours, Theirs);
        Where = std::apply([](auto... X) { return ((show(X) + ' ') + ...); }, In) + "gives " +
                show(Ours) + ", not " + show(Theirs);
      }
    }
    EXPECT_LE(Worst, Bound) << Name << Suffix << ' ' << Where;
  }
}

template <class T> class Math : public testing::Test {};
TYPED_TEST_SUITE(Math, Reals, );

TYPED_TEST(Math, Exact) {
  using T = TypeParam;
  check<T, T>(Suffix<T>, {"significand", "nextup", "nextdown"});
  check<int, T>(Suffix<T>, {"ilogb", "__fpclassify", "__isinf", "__issignaling", "finite"});
  check<long, T>(Suffix<T>, {"llogb"});
  check<T, T, long>(Suffix<T>, {"scalbln"});
  check<T, T, Extended>(Suffix<T>, {"nexttoward"});
  check<T, T, T>(Suffix<T>,
                 {"drem", "scalb", "fminimum", "fmaximum", "fminimum_num", "fmaximum_num",
                  "fminimum_mag", "fmaximum_mag", "fminimum_mag_num", "fmaximum_mag_num"});
}

TYPED_TEST(Math, SecondResults) {
  using T = TypeParam;
  const std::string S = Suffix<T>;
  const Both<T(T, int *)> Frexp("frexp" + S);
  const Both<T(T, int *)> LogGamma("lgamma" + S + "_r");
  const Both<T(T, T *)> Modf("modf" + S);
  const Both<T(T, T, int *)> Remquo("remquo" + S);
  Random R;
  for (int Trial = 0; Trial < 5000; ++Trial) {
    const T X = R.real<T>();
    const T Y = R.real<T>();
    SCOPED_TRACE(show(X) + show(Y));
    int Ours = 0, Theirs = 0;
    ASSERT_EQ(ulps(Frexp.Device(X, &Ours), Frexp.Host(X, &Theirs)), 0);
    ASSERT_EQ(Ours, Theirs);
    ASSERT_EQ(ulps(Remquo.Device(X, Y, &Ours), Remquo.Host(X, Y, &Theirs)), 0);
    ASSERT_EQ(Ours, Theirs);
    LogGamma.Device(X, &Ours);
    if (std::isfinite(LogGamma.Host(X, &Theirs)))
      ASSERT_EQ(Ours, Theirs);
    T OurWhole = 0, TheirWhole = 0;
    ASSERT_EQ(ulps(Modf.Device(X, &OurWhole), Modf.Host(X, &TheirWhole)), 0);
    ASSERT_EQ(ulps(OurWhole, TheirWhole), 0);
  }
  const Both<T(const char *)> NaN("nan" + S);
  for (const char *Tag : {"", "12", "0x7f", "1x", "junk", "0xffffffffffffffff"})
    EXPECT_EQ(bitsOf(NaN.Device(Tag)), bitsOf(NaN.Host(Tag))) << Tag;
}

TEST(LongDouble, Exact) {
  using T = Extended;
  check<T, T>("l", {"fabs", "floor", "ceil", "trunc", "round", "roundeven", "rint", "nearbyint",
                    "logb", "sqrt"});
  check<long, T>("l", {"lrint", "lround", "llrint", "llround"});
  check<T, T, T>("l", {"copysign", "fmin", "fmax", "fdim", "fmod", "remainder", "nextafter"});
  check<T, T, int>("l", {"ldexp", "scalbn"});
  check<T, T, T, T>("l", {"fma"});
}

TEST(LongDouble, Transcendental) {
  using T = Extended;
  check<T, T>("l", {"acos",  "acosh", "asin", "asinh", "atan", "atanh", "cbrt", "cos",
                    "cosh",  "erf",   "exp",  "exp10", "exp2", "expm1", "log",  "log10",
                    "log1p", "log2",  "sin",  "sinh",  "tan",  "tanh"},
              3, 2000);
  check<T, T>("l", {"erfc", "lgamma", "tgamma"}, 5, 1000);
  check<T, T, T>("l", {"atan2", "hypot", "pow"}, 2, 4000);
}

/// Near a zero the host keeps only an absolute error, so distances are taken from the amplitude.
TEST(LongDouble, Bessel) {
  const Both<Extended(int, Extended)> J("jnl");
  const Both<Extended(int, Extended)> Y("ynl");
  Random R;
  for (int Trial = 0; Trial < 2000; ++Trial) {
    const int N = R.among({0, 1, R.between(-5, 5), R.between(2, 60)});
    const Extended X = R.among({R.real<Extended>(), R.between(1, 8000) / 99.0L});
    for (const auto *F : {&J, &Y}) {
      const Extended Ours = F->Device(N, X);
      const Extended Theirs = F->Host(N, X);
      const Extended Amplitude = std::abs(X) > std::abs(N) ? 1 / std::sqrt(1 + std::abs(X)) : 0;
      if (Ours != Theirs && !(std::abs(Ours - Theirs) <= Amplitude * 0x1p-59L))
        ASSERT_LE(ulps(Ours, Theirs), 64) << (F == &J ? 'J' : 'Y') << N << ' ' << show(X);
    }
  }
}

TYPED_TEST(Math, Complex) {
  using T = TypeParam;
  using Native = std::remove_cvref_t<decltype(std::complex<T>().__rep())>;
  for (const std::string Name :
       {"csqrt", "cexp", "clog", "clog10", "csin", "ccos", "ctan", "csinh", "ccosh", "ctanh",
        "casin", "cacos", "catan", "casinh", "cacosh", "catanh", "conj", "cproj"}) {
    const Both<Native(Native)> Function(Name + Suffix<T>);
    Random R;
    double Worst = 0;
    std::ostringstream Where;
    for (int Trial = 0; Trial < (sizeof(T) > 8 ? 1500 : 10000); ++Trial) {
      const std::complex<T> Z{R.real<T>(), R.real<T>()};
      std::complex<T> Ours = Function.Device(Z.__rep());
      std::complex<T> Theirs = Function.Host(Z.__rep());
      // Beside a NaN, the C standard mostly leaves signs open.
      if (std::isnan(Z.real() + Z.imag() * 0) || std::isnan(Theirs.real()) ||
          std::isnan(Theirs.imag())) {
        Ours = {std::abs(Ours.real()), std::abs(Ours.imag())};
        Theirs = {std::abs(Theirs.real()), std::abs(Theirs.imag())};
      }
      const double Error =
          std::max(ulps(Ours.real(), Theirs.real()), ulps(Ours.imag(), Theirs.imag()));
      if (Error > Worst) {
        Worst = Error;
        Where.str("");
        Where << Z << " gives " << Ours << ", not " << Theirs;
      }
    }
    EXPECT_LE(Worst, 8) << Name << Where.str();
  }
}

} // namespace
} // namespace cxo::test
