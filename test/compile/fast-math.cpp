// --fast-math is approximate, not wrong.
// RUN: %cxx -O2 --fast-math %s -o %t
// RUN: %run %t
#include "../Inputs/kernels.hpp"

bool identities(unsigned n) {
  const float x = 0.05F * static_cast<float>(n + 1);
  const float s = __builtin_sinf(x), c = __builtin_cosf(x);
  const float one = (s * s + c * c) * __builtin_expf(__builtin_logf(x)) / x;
  return __builtin_fabsf(__builtin_sqrtf(one) - 1) < 1e-4F;
}

int main() { return !holds_on_both<identities>(); }
