// A half-precision matrix product on tensor cores, with tile sizes chosen by the tuner.
#include "gemm.hpp"

#include <cxo/tuning.hpp>

#include <cmath>
#include <cstdio>
#include <string_view>

struct large {
  static constexpr std::string_view name = "128x128";
  static constexpr auto kernel = gemm<128, 128, 64>;
};
struct small {
  static constexpr std::string_view name = "64x64";
  static constexpr auto kernel = gemm<64, 64, 32>;
};

// Whether `c` is the product of an `m` by `k` matrix and a `k` by `n` one.
bool is_product(const cxo::half *a, const cxo::half *b, const cxo::half *c, int m, int n, int k) {
  for (int i = 0; i < m * n; ++i) {
    float sum = 0;
    for (int j = 0; j < k; ++j)
      sum += float{a[i / n * k + j]} * float{b[j * n + i % n]};
    if (!(std::abs(c[i] - sum) <= 1e-3F * (1 + std::abs(sum))))
      return false;
  }
  return true;
}

// With an argument, it measures both tile sizes and saves the faster in cxo.tuning.
int main(int argc, char **) {
  using matrix = cxo::tensor<cxo::half, 2>;
  cxo::stream stream;
  cxo::kernel_family<large, small> family("tile_gemm");
  // Rows whose length is a multiple of 16 bytes take a faster path than the others.
  for (const int odd : {0, 3}) {
    const int m = 200 + odd, n = 136 + odd, k = 72 + odd;
    const auto a = matrix::random(stream, {m, k}, 1, -1, 1);
    const auto b = matrix::random(stream, {k, n}, 2, -1, 1);
    auto c = matrix::zeros(stream, {m, n});

    const auto multiply = [&](auto policy) {
      cxo::launch<policy.kernel>(stream, a, b, ct::grouped(c, 8));
    };
    if (argc > 1)
      family.tune(stream, {m, n, k}, {c}, multiply);
    family.run(stream, {m, n, k}, multiply);

    if (!is_product(a.to_vector(stream).data(), b.to_vector(stream).data(),
                    c.to_vector(stream).data(), m, n, k)) {
      std::printf("tile_gemm: the product of %d by %d by %d is wrong\n", m, n, k);
      return 1;
    }
  }
  std::puts("tile_gemm: all products correct");
}
