// A batch of matrix products, where the second factor is a transposed view.
#include <cxo/tile.hpp>

#include <cmath>
#include <cstdio>

namespace ct = cxo::tiles;
using cxo::bfloat16;

constexpr int M = 64, N = 64, K = 32;

// c[i] = a[i] * transpose(b[i])
[[cxo::tile_kernel]] void batched_gemm(cxo::tensor_view<const bfloat16, 3> a,
                                       cxo::tensor_view<const bfloat16, 3> b,
                                       ct::partition<float, 1, M, N> c) {
  const auto left = a[c.index(0)], right = b[c.index(0)].transposed();
  cxo::tile<float, M, N> sum;
  for (int k = 0; k < ct::tile_count(left.extent(1), K); ++k)
    sum =
        ct::mma(ct::load<M, K>(left, {c.index(1), k}), ct::load<K, N>(right, {k, c.index(2)}), sum);
  c.store(sum);
}

int main() {
  cxo::stream stream;
  for (const int odd : {0, 3}) {
    const int batch = 3, m = 70, n = 100 + odd, k = 40 + odd;
    const auto a = cxo::tensor<bfloat16, 3>::random_normal(stream, {batch, m, k}, 1);
    const auto b = cxo::tensor<bfloat16, 3>::random_normal(stream, {batch, n, k}, 2);
    auto c = cxo::tensor<float, 3>::zeros(stream, {batch, m, n});

    cxo::launch<batched_gemm>(stream, a, b, c);

    const auto left = a.to_vector(stream), right = b.to_vector(stream);
    const auto result = c.to_vector(stream);
    for (int i = 0; i < batch * m * n; ++i) {
      float sum = 0;
      for (int j = 0; j < k; ++j)
        sum += float{left[i / n * k + j]} * float{right[(i / (m * n) * n + i % n) * k + j]};
      if (!(std::abs(result[i] - sum) < 1e-3F)) {
        std::printf("tile_batched_gemm: element %d is %g, not %g\n", i, result[i], sum);
        return 1;
      }
    }
  }
  std::puts("tile_batched_gemm: all products correct");
}
