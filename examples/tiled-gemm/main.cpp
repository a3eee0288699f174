// A matrix product through tiles of shared memory.
#include <cxo/cxo.hpp>

#include <cstddef>
#include <cstdio>
#include <vector>

constexpr unsigned tile = 16;

[[cxo::kernel, cxo::launch_bounds(tile *tile)]] void
gemm(cxo::matrix_view<const float> a, cxo::matrix_view<const float> b,
     cxo::disjoint_slice<float, cxo::planar<>> c) {
  static cxo::shared_array<float, tile, tile> a_tile, b_tile;
  const auto i = cxo::thread::index_2d();
  const unsigned x = cxo::thread::id().x, y = cxo::thread::id().y;

  // Threads beyond the edge of c stay, because every thread must reach the barriers.
  float sum = 0;
  for (std::size_t first = 0; first < a.cols(); first += tile) {
    const float *from_a = a.get(i.row(), first + x), *from_b = b.get(first + y, i.col());
    a_tile[y][x] = from_a ? *from_a : 0;
    b_tile[y][x] = from_b ? *from_b : 0;
    cxo::block::sync();
    for (unsigned k = 0; k < tile; ++k)
      sum += a_tile[y][k] * b_tile[k][x];
    cxo::block::sync();
  }
  if (float *out = c.get(i))
    *out = sum;
}

int main() {
  // Small whole numbers keep every sum exact.
  constexpr std::size_t m = 100, n = 75, k = 130;
  std::vector<float> a(m * k), b(k * n), wanted(m * n);
  for (std::size_t j = 0; j < a.size(); ++j)
    a[j] = static_cast<float>(j % 7) - 3;
  for (std::size_t j = 0; j < b.size(); ++j)
    b[j] = static_cast<float>(j % 11) - 5;
  for (std::size_t j = 0; j < wanted.size(); ++j)
    for (std::size_t l = 0; l < k; ++l)
      wanted[j] += a[j / n * k + l] * b[l * n + j % n];

  cxo::stream stream;
  const auto left = cxo::buffer<float>::from_host(stream, a);
  const auto right = cxo::buffer<float>::from_host(stream, b);
  auto c = cxo::buffer<float>::zeroed(stream, m * n);
  cxo::launch<gemm>(stream, cxo::launch_config::for_matrix(m, n, {tile, tile}),
                    cxo::matrix_view(left, m, k), cxo::matrix_view(right, k, n),
                    cxo::matrix_view(c, m, n));

  const bool correct = c.to_vector(stream) == wanted;
  std::printf("tiled-gemm: %zu by %zu product %s\n", m, n, correct ? "correct" : "WRONG");
  return correct ? 0 : 1;
}
