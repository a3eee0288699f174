// A matrix product with a grid that does not depend on the matrices: each block owns several tiles.
#include <cxo/device.hpp>
#include <cxo/tile.hpp>

#include <cmath>
#include <cstdio>

namespace ct = cxo::tiles;
using cxo::half;

constexpr int M = 64, N = 64, K = 32;

[[cxo::tile_kernel]] void persistent_gemm(cxo::tensor_view<const half, 2> a,
                                          cxo::tensor_view<const half, 2> b,
                                          ct::persistent_partition<float, M, N> c) {
  for (const auto part : c) {
    cxo::tile<float, M, N> sum;
    for (int k = 0; k < ct::tile_count(a.extent(1), K); ++k)
      sum = ct::mma(ct::load<M, K>(a, {part.index(0), k}), ct::load<K, N>(b, {k, part.index(1)}),
                    sum);
    part.store(sum);
  }
}

int main() {
  cxo::stream stream;
  const unsigned multiprocessors = stream.get_device().multiprocessor_count();
  for (const unsigned blocks : {7U, multiprocessors})
    for (const int odd : {0, 3}) {
      const int m = 300 + odd, n = 200 + odd, k = 72 + odd;
      const auto a = cxo::tensor<half, 2>::random(stream, {m, k}, 1, -1, 1);
      const auto b = cxo::tensor<half, 2>::random(stream, {k, n}, 2, -1, 1);
      auto c = cxo::tensor<float, 2>::zeros(stream, {m, n});

      cxo::launch<persistent_gemm>(stream, ct::grid(blocks), a, b, ct::grouped(c, 2));

      const auto left = a.to_vector(stream), right = b.to_vector(stream);
      const auto result = c.to_vector(stream);
      for (int i = 0; i < m * n; ++i) {
        float sum = 0;
        for (int j = 0; j < k; ++j)
          sum += float{left[i / n * k + j]} * float{right[j * n + i % n]};
        if (!(std::abs(result[i] - sum) < 1e-3F)) {
          std::printf("tile_persistent_gemm: element %d is %g, not %g\n", i, result[i], sum);
          return 1;
        }
      }
    }
  std::puts("tile_persistent_gemm: all products correct");
}
