#pragma once

#include <cxo/launch.hpp>
#include <cxo/tile.hpp>

#include <algorithm>
#include <limits>
#include <numbers>

namespace ct = cxo::tiles;

// Tensors are heads by positions by D. A block takes M queries of one head, and the keys that they
// may see in steps of N, keeping a running maximum and sum so that the scores are never stored.
template <int M, int N, int D, int Occupancy = 2>
[[cxo::tile_kernel, cxo::tile_occupancy(Occupancy), cxo::tile_aligned]] void
causal_attention(cxo::tensor_view<const cxo::half, 3> q, cxo::tensor_view<const cxo::half, 3> k,
                 cxo::tensor_view<const cxo::half, 3> v, ct::partition<cxo::half, 1, M, D> out,
                 float scale) {
  cxo::precondition(q.shape() == out.shape() && k.shape() == out.shape() &&
                        v.shape() == out.shape() && out.extent(2) <= D && scale > 0,
                    "the tensors have one shape, a head fits in a tile, and the scale is positive");
  constexpr float hidden = -std::numeric_limits<float>::infinity();
  const int head = out.index(0), first = out.index(1) * M;
  const float to_exponent = scale * std::numbers::log2e_v<float>;

  const auto queries = ct::reshape<M, D>(ct::load_like(q, out));
  const auto positions = first + ct::iota<M, 1>();
  cxo::tile<float, M, 1> most(hidden), total;
  cxo::tile<float, M, D> sum;

  const auto step = [&](int j, bool masked) {
    const auto keys = ct::load<1, D, N>(k.transposed(), {head, 0, j}, {.latency = 2});
    auto scores = ct::matmul(queries, ct::reshape<D, N>(keys));
    if (masked)
      scores += ct::select(positions >= j * N + ct::iota<1, N>(), 0.0F, hidden);

    const auto next = ct::max(most, ct::reduce_max<1>(scores) * to_exponent);
    const auto weights = ct::fast::exp2(scores * to_exponent - next);
    const auto shrink = ct::fast::exp2(most - next);
    total = total * shrink + ct::sum<1>(weights);
    sum *= shrink;
    const auto values = ct::load<1, N, D>(v, {head, j, 0}, {.latency = 4});
    sum = ct::mma(ct::cast<cxo::half>(weights), ct::reshape<N, D>(values), sum);
    most = next;
  };
  // Only the tiles on the diagonal hold keys from the future, or from past the end.
  for (int j = 0; j < first / N; ++j)
    step(j, false);
  for (int j = first / N; j < ct::tile_count(std::min(first + M, k.extent(1)), N); ++j)
    step(j, true);
  out.store(ct::cast<cxo::half>(ct::fast::divide(sum, total)));
}
