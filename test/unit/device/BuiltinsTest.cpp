// Arithmetic that the host does in hardware or in libgcc, all of it bit for bit.

#include "Library.h"

#include <complex>
#include <functional>

namespace cxo::test {
namespace {

using Extended = long double;

/// Also NaNs with payloads, and encodings that the x87 rejects.
Extended anyExtended(Random &R) {
  if (R.between(0, 15) != 0)
    return R.real<Extended>();
  const U128 Bits = U128(R.among({0, 1, 0x3fff, 0x7ffe, 0x7fff, 0xffff})) << 64 | R.bits();
  Extended X = 0;
  std::memcpy(&X, &Bits, sizeof(X));
  return X;
}

U128 anyInteger(Random &R) {
  return (U128(R.bits()) << 64 | R.bits()) >> R.among({0, R.between(0, 127)});
}

TEST(Float80, Arithmetic) {
  const auto Check = [](const std::string &Name, auto Hardware) {
    const auto Soft = function<U128(U128, U128)>("__cxo_f80_" + Name);
    Random R;
    for (int Trial = 0; Trial < 200000; ++Trial) {
      const Extended A = anyExtended(R);
      const Extended B = Trial % 8 == 0 ? A * (1 + R.real<Extended>() * 0x1p-60L) : anyExtended(R);
      const U128 Padding = U128(R()) << 80;
      ASSERT_EQ(Soft(bitsOf(A) | Padding, bitsOf(B)), bitsOf(Hardware(A, B)))
          << Name << ' ' << show(A) << ' ' << show(B);
    }
  };
  Check("add", std::plus());
  Check("sub", std::minus());
  Check("mul", std::multiplies());
  Check("div", std::divides());
}

TEST(Float80, Comparison) {
  const auto Compare = function<int(U128, U128)>("__cxo_f80_compare");
  Random R;
  for (int Trial = 0; Trial < 100000; ++Trial) {
    const Extended A = anyExtended(R);
    const Extended B = R.among({A, -A, anyExtended(R)});
    ASSERT_EQ(Compare(bitsOf(A), bitsOf(B)), std::isunordered(A, B) ? 3 : (A > B) + 2 * (A < B))
        << show(A) << ' ' << show(B);
  }
}

template <class T> void checkConversions(const std::string &Name) {
  const auto From = function<U128(T)>("__cxo_f80_from_" + Name);
  const auto To = function<T(U128)>("__cxo_f80_to_" + Name);
  Random R;
  for (int Trial = 0; Trial < 50000; ++Trial) {
    T Value{};
    Extended X = 0;
    if constexpr (std::is_floating_point_v<T>) {
      Value = R.real<T>();
      X = R.among({anyExtended(R), Value * R.real<Extended>()});
    } else {
      Value = T(anyInteger(R));
      X = Extended(Value) * R.among({0.99L, 0.5L, 0x1p-40L});
    }
    ASSERT_EQ(From(Value), bitsOf(Extended(Value))) << Name << ' ' << show(Extended(Value));
    ASSERT_EQ(bitsOf(To(bitsOf(X))), bitsOf(T(X))) << Name << ' ' << show(X);
  }
}

TEST(Float80, Conversions) {
  checkConversions<float>("f32");
  checkConversions<double>("f64");
  checkConversions<std::int64_t>("i64");
  checkConversions<std::uint64_t>("u64");
  checkConversions<I128>("i128");
  checkConversions<U128>("u128");
}

TEST(Int128, Division) {
  for (const char *Name : {"__udivti3", "__umodti3", "__divti3", "__modti3"}) {
    const Both<U128(U128, U128)> Divide(Name);
    Random R;
    for (int Trial = 0; Trial < 200000; ++Trial) {
      const U128 A = anyInteger(R);
      const U128 B = std::max(anyInteger(R), U128(1));
      ASSERT_EQ(Divide.Device(A, B), Divide.Host(A, B)) << Name << ' ' << Trial;
    }
  }
}

template <class T> void checkInt128Conversions(const std::string &Mode) {
  const auto FromSigned = function<T(I128)>("__floatti" + Mode);
  const auto FromUnsigned = function<T(U128)>("__floatunti" + Mode);
  const auto ToSigned = function<I128(T)>("__fix" + Mode + "ti");
  const auto ToUnsigned = function<U128(T)>("__fixuns" + Mode + "ti");
  Random R;
  for (int Trial = 0; Trial < 50000; ++Trial) {
    const U128 N = anyInteger(R);
    ASSERT_EQ(FromSigned(I128(N)), T(I128(N)));
    ASSERT_EQ(FromUnsigned(N), T(N));
    const T X = T(Extended(N) * 0.99L);
    ASSERT_EQ(ToUnsigned(X), U128(X));
    ASSERT_EQ(ToSigned(X / -2), I128(X / -2));
  }
}

TEST(Int128, Conversions) {
  checkInt128Conversions<float>("sf");
  checkInt128Conversions<double>("df");
}

template <class T> class Builtins : public testing::Test {};
TYPED_TEST_SUITE(Builtins, Reals, );

template <class T> const std::string Mode = sizeof(T) == 4 ? "s" : sizeof(T) == 8 ? "d" : "x";

TYPED_TEST(Builtins, IntegerPower) {
  using T = TypeParam;
  const Both<T(T, int)> Power("__powi" + Mode<T> + "f2");
  Random R;
  for (int Trial = 0; Trial < 10000; ++Trial) {
    const T X = R.real<T>();
    const int N = R.among({R.between(-20, 20), INT32_MIN, int(R())});
    ASSERT_EQ(ulps(Power.Device(X, N), Power.Host(X, N)), 0) << show(X) << ' ' << N;
  }
}

TYPED_TEST(Builtins, ComplexArithmetic) {
  using T = TypeParam;
  using Native = std::remove_cvref_t<decltype(std::complex<T>().__rep())>;
  for (const std::string Name : {"__mul", "__div"}) {
    const Both<Native(T, T, T, T)> Operation(Name + Mode<T> + "c3");
    Random R;
    for (int Trial = 0; Trial < 100000; ++Trial) {
      const T A = R.real<T>(), B = R.real<T>(), C = R.real<T>(), D = R.real<T>();
      const std::complex<T> Ours = Operation.Device(A, B, C, D);
      const std::complex<T> Theirs = Operation.Host(A, B, C, D);
      ASSERT_EQ(ulps(Ours.real(), Theirs.real()) + ulps(Ours.imag(), Theirs.imag()), 0)
          << Name << ' ' << show(A) << show(B) << show(C) << show(D) << Ours << Theirs;
    }
  }
}

} // namespace
} // namespace cxo::test
