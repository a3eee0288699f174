// Loops of products whose variables go into the next step as copies, plain or not, or as fixed values.
// `tileiras` pipelines a `for` of that kind wrongly, so they must reach it as general loops.
//
// REQUIRES: tileiras
// RUN: %cxo pipeline %s --arch sm_90 --stage lower | FileCheck %s --implicit-check-not='= for'
// RUN: %cxx -O1 %s -o %t
// RUN: %run %t
#include "Inputs/expect.hpp"

#include <utility>
#include <vector>

// CHECK-COUNT-9: = loop

using matrix = cxo::tensor_view<const cxo::half, 2>;
using sums = cxo::tile<float, 64, 64>;
enum class form { rotated, scalars, lagging, twins, hidden, entwined, same_arms, known_arm, fixed };

float choose(float sign, float x, float y) { return sign > 0 ? x : y; }
sums choose(const sums &sign, const sums &x, const sums &y) { return ct::select(sign > 0, x, y); }

// `step(k, x)` adds the product number `k` to `x`.
template <form Form, class V, class Step> V run(int steps, Step step) {
  V s(2), t(1);
  int p = 3, q = 7;
  for (int k = 0; k < steps; ++k)
    if constexpr (Form == form::rotated) {
      s = std::exchange(t, step(k, s));
    } else if constexpr (Form == form::scalars) {
      s = step(k, s);
      p = std::exchange(q, p + q);
    } else if constexpr (Form == form::lagging) {
      t = std::exchange(s, step(k, s));
    } else if constexpr (Form == form::twins) {
      t = s = step(k, s);
    } else if constexpr (Form == form::hidden) {
      s = step(k, s);
      t = choose(s, s, s);
    } else if constexpr (Form == form::entwined) {
      s = step(k, s + t);
      t = choose(s, s, s);
    } else if constexpr (Form == form::same_arms) {
      s = step(k, s);
      t = choose(t, s, s);
    } else if constexpr (Form == form::known_arm) {
      s = step(k, s);
      t = choose(V(1), s, t);
    } else {
      s = step(k, V(4));
      t = V(5) - V(1);
    }
  return s * 3 + t + static_cast<float>(p * 100 + q);
}

template <form Form>
[[cxo::tile_kernel, cxo::tile_aligned]] void multiply(matrix a, ct::partition<float, 64, 64> out,
                                                      int steps) {
  out.store(run<Form, sums>(steps, [&](int k, const sums &x) {
    return ct::mma(ct::load<64, 64>(a, {0, k}), ct::load<64, 64>(a, {k, 0}), x);
  }));
}

int main() {
  cxo::stream s;
  const auto a = cxo::tensor<cxo::half, 2>::ones(s, {192, 192});
  auto out = cxo::tensor<float, 2>::zeros(s, {64, 64});
  const auto check = [&]<form Form>(const char *name) {
    for (int steps = 0; steps <= 3; ++steps) {
      cxo::launch<multiply<Form>>(s, a, out, steps);
      const float wanted = run<Form, float>(steps, [](int, float x) { return x + 64; });
      expect(out.to_vector(s) == std::vector(out.size(), wanted), name);
    }
  };
  check.operator()<form::rotated>("rotated");
  check.operator()<form::scalars>("scalars");
  check.operator()<form::lagging>("lagging");
  check.operator()<form::twins>("twins");
  check.operator()<form::hidden>("hidden");
  check.operator()<form::entwined>("entwined");
  check.operator()<form::same_arms>("the same arms");
  check.operator()<form::known_arm>("a known arm");
  check.operator()<form::fixed>("fixed");
  return failures != 0;
}
