// RMS normalisation of rows of any length: a block owns a row of tiles, and passes over it twice.
#include <cxo/tile.hpp>

#include <cmath>
#include <cstdio>

namespace ct = cxo::tiles;

constexpr int Width = 512;

[[cxo::tile_kernel]] void rms_norm(cxo::tensor_view<const float, 2> x,
                                   cxo::tensor_view<const float, 1> weight,
                                   ct::row_partition<float, 1, Width> y, float epsilon) {
  const auto part = [&](int j) { return ct::load<1, Width>(x, {y.index(0), j}); };
  cxo::tile<float, 1, Width> squares;
  for (int j = 0; j < y.tile_count(1); ++j) {
    const auto values = part(j);
    squares += values * values;
  }
  const auto scale = ct::rsqrt(ct::sum<1>(squares) / x.extent(1) + epsilon);
  for (int j = 0; j < y.tile_count(1); ++j)
    y.store(j, part(j) * scale * ct::load<Width>(weight, j));
}

int main() {
  cxo::stream stream;
  constexpr int rows = 19;
  constexpr float epsilon = 1e-5F;
  for (const int cols : {300, 2001}) {
    const auto x = cxo::tensor<float, 2>::random_normal(stream, {rows, cols}, 1);
    const auto weight = cxo::tensor<float, 1>::random(stream, cols, 2);
    auto y = cxo::tensor<float, 2>::zeros(stream, x.shape());

    cxo::launch<rms_norm>(stream, x, weight, y, epsilon);

    const auto in = x.to_vector(stream), weights = weight.to_vector(stream);
    const auto out = y.to_vector(stream);
    for (int first = 0; first < rows * cols; first += cols) {
      double squares = 0;
      for (int j = 0; j < cols; ++j)
        squares += in[first + j] * in[first + j];
      const double scale = 1 / std::sqrt(squares / cols + epsilon);
      for (int j = 0; j < cols; ++j)
        if (!(std::abs(out[first + j] - in[first + j] * scale * weights[j]) < 1e-5)) {
          std::printf("tile_rms_norm: element %d is %g\n", first + j, out[first + j]);
          return 1;
        }
    }
  }
  std::puts("tile_rms_norm: all rows correct");
}
