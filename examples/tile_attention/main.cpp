// Causal flash attention.
#include "attention.hpp"

#include <cmath>
#include <cstdio>
#include <vector>

int main() {
  using tensor = cxo::tensor<cxo::half, 3>;
  cxo::stream stream;
  constexpr int heads = 3, length = 203, depth = 56;
  const float scale = 1 / std::sqrt(float{depth});
  const auto q = tensor::random_normal(stream, {heads, length, depth}, 1);
  const auto k = tensor::random_normal(stream, q.shape(), 2);
  const auto v = tensor::random_normal(stream, q.shape(), 3);
  auto out = tensor::zeros(stream, q.shape());

  cxo::launch<causal_attention<64, 64, 64>>(stream, q, k, v, out, scale);

  const auto queries = q.to_vector(stream), keys = k.to_vector(stream);
  const auto values = v.to_vector(stream), result = out.to_vector(stream);
  for (int row = 0; row < heads * length; ++row) {
    std::vector<double> sum(depth);
    double total = 0;
    for (int seen = row / length * length; seen <= row; ++seen) {
      double score = 0;
      for (int d = 0; d < depth; ++d)
        score += float{queries[row * depth + d]} * float{keys[seen * depth + d]};
      const double weight = std::exp(score * scale);
      total += weight;
      for (int d = 0; d < depth; ++d)
        sum[d] += weight * values[seen * depth + d];
    }
    for (int d = 0; d < depth; ++d)
      if (!(std::abs(result[row * depth + d] - sum[d] / total) < 5e-3)) {
        std::printf("tile_attention: element %d of row %d is wrong\n", d, row);
        return 1;
      }
  }
  std::puts("tile_attention: all rows correct");
}
