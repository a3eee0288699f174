// The softmax of each row, with padding that a maximum ignores.
#include "softmax.hpp"

#include <cmath>
#include <cstdio>

int main() {
  cxo::stream stream;
  constexpr int rows = 37;
  for (const int cols : {1, 781, 1000}) {
    const auto x = cxo::tensor<float, 2>::random(stream, {rows, cols}, 1, -20, 20);
    auto y = cxo::tensor<float, 2>::zeros(stream, {rows, cols});

    cxo::launch<softmax<2, 1024>>(stream, x, y);

    const auto in = x.to_vector(stream), out = y.to_vector(stream);
    for (int first = 0; first < rows * cols; first += cols) {
      double total = 0;
      for (int i = first; i < first + cols; ++i)
        total += std::exp(double{in[i]});
      for (int i = first; i < first + cols; ++i)
        if (!(std::abs(out[i] * total / std::exp(double{in[i]}) - 1) < 1e-5)) {
          std::printf("tile_softmax: element %d is %g\n", i, out[i]);
          return 1;
        }
    }
  }
  std::puts("tile_softmax: all rows correct");
}
