// A half-precision matrix product on tensor cores, with cp.async, ldmatrix and mma.
#include <cxo/copy_async.hpp>
#include <cxo/cxo.hpp>
#include <cxo/mma.hpp>
#include <cxo/swizzle.hpp>

#include <cstdio>
#include <vector>

using cxo::half;
namespace mma = cxo::mma;

constexpr unsigned m = 128, n = 192, k = 128;

// The swizzle lets a warp read eight rows at once with no bank conflict.
using tile = cxo::box<half, cxo::swizzle::bytes_128, 64, 64>;

void stage(tile &to, cxo::matrix_view<const half, k> from, unsigned row, unsigned column) {
  using piece = cxo::vec<half, 8>;
  for (unsigned j = 8 * cxo::thread::rank(); j < 64 * 64; j += 8 * cxo::block::size())
    cxo::copy_async(reinterpret_cast<piece &>(to(j / 64, j % 64)),
                    reinterpret_cast<const piece &>(from(row + j / 64, column + j % 64)));
}

// c = a * transpose(b). A block makes 64 by 64 elements, and each of its four warps 16 rows.
[[cxo::kernel, cxo::launch_bounds(128)]] void gemm(cxo::matrix_view<const half, k> a,
                                                   cxo::matrix_view<const half, k> b,
                                                   cxo::matrix_view<float, n> c) {
  static cxo::shared_array<tile, 1> a_tile, b_tile;
  const unsigned top = 64 * cxo::block::id().y, left = 64 * cxo::block::id().x;
  const unsigned band = 16 * cxo::warp::rank();

  mma::accumulator<float> sums[8];
  for (unsigned first = 0; first < k; first += 64) {
    stage(a_tile[0], a, top, first);
    stage(b_tile[0], b, left, first);
    cxo::wait_copies();
    cxo::block::sync();
    for (unsigned step = 0; step < 64; step += 16) {
      mma::a_fragment<half, 16, 16> rows;
      mma::load<mma::row_major>(
          rows, [&](unsigned r, unsigned l) -> half & { return a_tile[0](band + r, step + l); });
      for (unsigned j = 0; j < 8; ++j) {
        cxo::unroll();
        mma::b_fragment<half, 16> columns;
        mma::load<mma::column_major>(columns, [&](unsigned l, unsigned x) -> half & {
          return b_tile[0](8 * j + x, step + l);
        });
        mma::multiply_add(sums[j], rows, columns);
      }
    }
    cxo::block::sync();
  }
  for (unsigned j = 0; j < 8; ++j) {
    cxo::unroll();
    sums[j].for_each(
        [&](unsigned r, unsigned x, float sum) { c(top + band + r, left + 8 * j + x) = sum; });
  }
}

int main() {
  // Small whole numbers keep every sum exact.
  std::vector<half> a(m * k), b(n * k);
  std::vector<float> wanted(m * n);
  for (unsigned j = 0; j < a.size(); ++j)
    a[j] = half(static_cast<int>(j % 7) - 3);
  for (unsigned j = 0; j < b.size(); ++j)
    b[j] = half(static_cast<int>(j % 11) - 5);
  for (unsigned j = 0; j < wanted.size(); ++j)
    for (unsigned l = 0; l < k; ++l)
      wanted[j] += a[j / n * k + l] * b[j % n * k + l];

  cxo::stream stream;
  const auto left = cxo::buffer<half>::from_host(stream, a);
  const auto right = cxo::buffer<half>::from_host(stream, b);
  auto c = cxo::buffer<float>::zeroed(stream, m * n);
  cxo::launch<gemm>(stream, {.grid = {n / 64, m / 64}, .block = {128}}, left, right, c);

  const bool correct = c.to_vector(stream) == wanted;
  std::printf("mma-gemm: %u by %u product %s\n", m, n, correct ? "correct" : "WRONG");
  return correct ? 0 : 1;
}
