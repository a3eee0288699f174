// The sine and cosine of one angle share a reduction, and have the bits that each has alone.
// RUN: %cxo inspect %s --arch sm_90 | FileCheck %s
// RUN: %cxx -O2 %s -o %t
// RUN: %run %t
#include "../Inputs/kernels.hpp"

#include <bit>
#include <cmath>
#include <limits>

// The constant is 2 / pi.
// CHECK-LABEL: .entry {{.*}}rotates
// CHECK: 0f3F22F983
// CHECK-NOT: 0f3F22F983
// CHECK: ret;
[[cxo::kernel]] void rotates(float angle, float *out) {
  out[0] = std::cos(angle);
  out[1] = std::sin(angle);
}

template <class Real> [[gnu::noinline]] Real sine_alone(Real x) { return std::sin(x); }
template <class Real> [[gnu::noinline]] Real cosine_alone(Real x) { return std::cos(x); }

bool same(double a, double b) {
  return std::bit_cast<number>(a) == std::bit_cast<number>(b) || (a != a && b != b);
}

template <class Real> bool matches(unsigned i) {
  Real x = i < 2 ? 0 : i < 4 ? std::numeric_limits<Real>::infinity() : Real(i) * Real(1e-42);
  x = i % 2 ? -x : x;
  for (int step = 0; step < 200; ++step, x *= Real(2.7)) {
    const Real sine = std::sin(x), cosine = std::cos(x);
    if (!same(sine, sine_alone(x)) || !same(cosine, cosine_alone(x)))
      return false;
  }
  return true;
}

int main() { return !holds_on_both<matches<float>>() || !holds_on_both<matches<double>>(); }
