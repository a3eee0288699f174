#pragma once

#include <cxo/launch.hpp>
#include <cxo/tile.hpp>

namespace ct = cxo::tiles;

// c = a * b. A block owns M by N elements of `c`, and walks along `a` and `b` in steps of K. Two
// blocks share a multiprocessor, so that one computes while the other stores.
template <int M, int N, int K>
[[cxo::tile_kernel, cxo::tile_occupancy(2)]] void gemm(cxo::tensor_view<const cxo::half, 2> a,
                                                       cxo::tensor_view<const cxo::half, 2> b,
                                                       ct::partition<cxo::half, M, N> c) {
  cxo::precondition(a.extent(0) == c.extent(0) && a.extent(1) == b.extent(0) &&
                        b.extent(1) == c.extent(1),
                    "the shapes are those of a product");
  cxo::tile<float, M, N> sum;
  for (int k = 0; k < ct::tile_count(a.extent(1), K); ++k)
    sum = ct::mma(ct::load<M, K>(a, {c.index(0), k}), ct::load<K, N>(b, {k, c.index(1)}), sum);
  c.store(ct::cast<cxo::half>(sum));
}
