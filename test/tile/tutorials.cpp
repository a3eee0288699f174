// Kernels that the tutorials of tile languages teach, on ragged sizes, against plain host code.
//
// REQUIRES: tileiras
// RUN: %cxx -O1 %s -o %t
// RUN: %run %t
#include "Inputs/expect.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <vector>

using cxo::tensor;
using cxo::tile;
template <class T, int Rank> using in = cxo::tensor_view<const T, Rank>;
template <class T, int Rank> using anywhere = cxo::tensor_view<T, Rank>;

bool near(double got, double wanted) {
  return std::abs(got - wanted) < 1e-4 * (1 + std::abs(wanted));
}

[[cxo::tile_kernel]] void layer_norm(in<float, 2> x, ct::row_partition<float, 2, 32> y,
                                     ct::partition<float, 2> means) {
  const int row = y.index(0);
  tile<float, 2, 32> sums, squares;
  for (int j = 0; j < y.tile_count(1); ++j)
    sums += ct::load<2, 32>(x, {row, j});
  const auto mean = ct::sum<1>(sums) / x.extent(1);
  for (int j = 0; j < y.tile_count(1); ++j) {
    const auto centred =
        ct::select(ct::in_bounds<2, 32>(x, {row, j}), ct::load<2, 32>(x, {row, j}) - mean, 0);
    squares += centred * centred;
  }
  const auto scale = ct::rsqrt(ct::sum<1>(squares) / x.extent(1));
  for (int j = 0; j < y.tile_count(1); ++j)
    y.store(j, (ct::load<2, 32>(x, {row, j}) - mean) * scale);
  means.store(ct::reshape<2>(mean));
}

void normalise(cxo::stream &s) {
  constexpr int rows = 5, cols = 77;
  const auto x = tensor<float, 2>::random_normal(s, {rows, cols}, 1, 3, 2);
  auto y = tensor<float, 2>::zeros(s, x.shape());
  auto means = tensor<float, 1>::zeros(s, rows);
  cxo::launch<layer_norm>(s, x, y, means);
  const auto given = x.to_vector(s), got = y.to_vector(s), got_means = means.to_vector(s);
  for (int row = 0; row < rows; ++row) {
    const float *first = &given[row * cols];
    const double mean = std::reduce(first, first + cols, 0.0) / cols;
    const double variance =
        std::inner_product(first, first + cols, first, 0.0) / cols - mean * mean;
    expect(near(got_means[row], mean), "a mean");
    for (int col = 0; col < cols; ++col)
      expect(near(got[row * cols + col], (first[col] - mean) / std::sqrt(variance)), "a norm");
  }
}

[[cxo::tile_kernel]] void top_four(in<float, 2> scores, ct::partition<int, 4, 4> best) {
  auto left = ct::load<4, 16>(scores, {best.index(0), 0}, {ct::padding::negative_infinity});
  tile<int, 4, 4> found;
  for (int k = 0; k < 4; ++k) {
    const auto place = ct::argmax<1>(left);
    found = ct::select(ct::iota<4>() == k, place, found);
    left = ct::select(ct::iota<16>() == place, -INFINITY, left);
  }
  best.store(found);
}

void choose(cxo::stream &s) {
  constexpr int rows = 7, cols = 11, wanted = 3;
  const auto scores = tensor<float, 2>::random(s, {rows, cols}, 2, -5, -1);
  auto best = tensor<int, 2>::zeros(s, {rows, wanted});
  cxo::launch<top_four>(s, scores, best);
  const auto given = scores.to_vector(s);
  const auto got = best.to_vector(s);
  for (int row = 0; row < rows; ++row) {
    std::vector<int> order(cols);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](int col) { return -given[row * cols + col]; });
    expect(std::equal(&order[0], &order[wanted], &got[row * wanted]), "the best");
  }
}

// Each block takes 16 of the tokens of one expert, where -1 is none, and a part of K.
[[cxo::tile_kernel]] void experts(in<std::int8_t, 2> x, in<std::int8_t, 3> weights,
                                  in<int, 1> tokens, cxo::slice<const int> expert,
                                  anywhere<float, 2> out, float scale) {
  const cxo::dim3 block = cxo::block::id();
  const auto rows = ct::reshape<16, 1>(ct::load<16>(tokens, block.x));
  tile<int, 16, 16> sum;
  for (int k = block.y; k < ct::tile_count(x.extent(1), 32); k += cxo::grid::dim().y)
    sum = ct::mma(ct::gather(x, ct::at(rows, k * 32 + ct::iota<32>())),
                  ct::load<32, 16>(weights[expert[block.x]], {k, 0}), sum);
  ct::atomic_add(out, ct::at(rows, ct::iota<16>()), ct::cast<float>(sum) * scale);
}

void mix(cxo::stream &s) {
  constexpr int count = 21, depth = 100, width = 13;
  const auto x = tensor<std::int8_t, 2>::random(s, {count, depth}, 3, -128, 128);
  const auto weights = tensor<std::int8_t, 3>::random(s, {2, depth, width}, 4, -128, 128);
  std::vector<int> tokens(32, -1);
  for (int token = 0; token < count; ++token)
    tokens[token % 2 * 16 + token / 2] = token;
  auto out = tensor<float, 2>::zeros(s, {count, width});
  cxo::launch<experts>(s, ct::grid(2, 3), x, weights, tensor<int, 1>::from_host(s, 32, tokens),
                       cxo::buffer<int>::from_host(s, {0, 1}), out, 0.25F);
  const auto a = x.to_vector(s), b = weights.to_vector(s);
  const auto got = out.to_vector(s);
  for (int i = 0; i < count * width; ++i) {
    int sum = 0;
    for (int k = 0; k < depth; ++k)
      sum += a[i / width * depth + k] * b[(i / width % 2 * depth + k) * width + i % width];
    expect(got[i] == 0.25 * sum, "an expert's product");
  }
}

[[cxo::tile_kernel]] void blur_and_turn(in<int, 2> image, in<int, 2> filter,
                                        ct::partition<int, 8, 16> out) {
  const auto rows = out.index(1) * 16 + ct::iota<16, 1>();
  const auto cols = out.index(0) * 8 + ct::iota<1, 8>();
  tile<int, 16, 8> sum;
  for (int y = 0; y < 3; ++y)
    for (int x = 0; x < 3; ++x)
      sum += ct::gather(image, ct::at(rows + y - 1, cols + x - 1)) * filter[y][x];
  out.store(ct::transpose(sum));
}

void convolve(cxo::stream &s) {
  constexpr int rows = 19, cols = 13;
  auto out = tensor<int, 2>::zeros(s, {cols, rows});
  cxo::launch<blur_and_turn>(s, tensor<int, 2>::arange(s, {rows, cols}),
                             tensor<int, 2>::arange(s, {3, 3}), out);
  for (int i = 0; const int got : out.to_vector(s)) {
    int sum = 0;
    for (int tap = 0; tap < 9; ++tap)
      if (const int y = i % rows + tap / 3 - 1, x = i / rows + tap % 3 - 1;
          y >= 0 && y < rows && x >= 0 && x < cols)
        sum += (y * cols + x) * tap;
    expect(got == sum, "a convolution", i++);
  }
}

// Adds up its counts under a lock, as the backward pass of a layer norm does.
[[cxo::tile_kernel]] void histogram(in<std::uint8_t, 1> bytes, anywhere<int, 1> counts,
                                    anywhere<int, 1> lock) {
  const int part = cxo::block::id().x;
  const auto bins =
      ct::select(ct::in_bounds<64>(bytes, part), ct::cast<int>(ct::load<64>(bytes, part)), -1);
  const auto own = ct::reshape<16>(ct::sum<1>(ct::cast<int>(ct::iota<16, 1>() == bins)));
  const auto first = ct::at(0);
  while (ct::any(ct::atomic_compare_exchange(lock, first, 0, 1, std::memory_order_acquire))) {
  }
  const auto all = ct::at(ct::iota<16>());
  ct::scatter(counts, all, ct::gather(counts, all) + own);
  ct::atomic_exchange(lock, first, 0, std::memory_order_release);
}

void count(cxo::stream &s) {
  const auto bytes = tensor<std::uint8_t, 1>::random(s, 1001, 5, 0, 13);
  auto counts = tensor<int, 1>::zeros(s, 13), lock = tensor<int, 1>::zeros(s, 1);
  cxo::launch<histogram>(s, ct::grid(ct::tile_count(1001, 64)), bytes, counts, lock);
  const auto given = bytes.to_vector(s);
  for (int bin = 0; const int got : counts.to_vector(s))
    expect(got == std::ranges::count(given, bin++), "a count");
}

int main() {
  cxo::stream s;
  normalise(s);
  choose(s);
  mix(s);
  convolve(s);
  count(s);
  return failures != 0;
}
