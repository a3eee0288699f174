// The functions behind std::complex, within the bound in docs/math.md.
//
// RUN: %cxx -O1 -w %s -o %t
// RUN: %run %t

#include "Inputs/agree.hpp"

#include <complex>

template <class T> void functions(auto &t) {
  const auto part = [&] { return T(t.between(-3000, 3000) | 1) / 1024; };
  const std::complex<T> z{part(), part()};
  const std::complex<T> w{part(), part()};
  NEAR(12, std::abs(z));
  NEAR(12, std::arg(z));
  NEAR(12, std::sqrt(z));
  NEAR(12, std::exp(z));
  NEAR(12, std::log(z));
  NEAR(12, std::log10(z));
  NEAR(12, std::sin(z));
  NEAR(12, std::cos(z));
  NEAR(12, std::tan(z));
  NEAR(12, std::sinh(z));
  NEAR(12, std::cosh(z));
  NEAR(12, std::tanh(z));
  NEAR(12, std::asin(z));
  NEAR(12, std::acos(z));
  NEAR(12, std::atan(z));
  NEAR(12, std::asinh(z));
  NEAR(12, std::acosh(z));
  NEAR(12, std::atanh(z));
  SAME(std::proj(z));

  // Either part of a power can cancel, so its error is measured against the whole.
  const std::complex<T> power = std::pow(z, w);
  t.note("pow", power, {0, double(std::abs(power) * 64 * std::numeric_limits<T>::epsilon())});

  const std::complex<T> infinite{std::numeric_limits<T>::infinity(),
                                 std::numeric_limits<T>::quiet_NaN()};
  SAME(z * infinite);
  SAME(z / infinite);
}

int main() {
  return agree::run(256, [](auto &t) {
    functions<float>(t);
    functions<double>(t);
    functions<long double>(t);
  });
}
