// With --no-fmad, arithmetic and sqrt equal those of a host that does not fuse, bit for bit.
//
// RUN: %cxx -O2 --no-fmad -ffp-contract=off %s -o %t
// RUN: %run %t

#include "Inputs/agree.hpp"

#include <complex>

template <class T> void arithmetic(auto &t) {
  const T x = t.template real<T>();
  const T y = t.template real<T>();
  const T z = t.template real<T>();
  SAME(x + y);
  SAME(x - y);
  SAME(x * y);
  SAME(x / y);
  SAME(1 / x);
  SAME(std::sqrt(x));
  SAME(1 / std::sqrt(x));
  SAME(x * z + y);
  SAME(x * x - y * y);
  SAME(z - x / 3 * y);
  SAME(float(x));

  T horner = 0;
  for (int k = 1; k < 12; ++k)
    horner = horner * x + T(1) / T(k);
  SAME(horner);

  SAME(std::complex(x, y) * std::complex(z, x));
  SAME(std::complex(x, y) / std::complex(z, x));
}

int main() {
  return agree::run(8192, [](auto &t) {
    arithmetic<float>(t);
    arithmetic<double>(t);
  });
}
