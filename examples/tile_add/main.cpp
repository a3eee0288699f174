// The smallest tile kernel: the sum of two vectors.
#include "add.hpp"

#include <cstdio>

int main() {
  cxo::stream stream;
  for (const int n : {1, 5000, 100'003}) {
    const auto a = cxo::tensor<float, 1>::random(stream, n, /*seed=*/1);
    const auto b = cxo::tensor<float, 1>::arange(stream, n);
    auto c = cxo::tensor<float, 1>::zeros(stream, n);

    cxo::launch<add>(stream, a, b, c);

    const auto first = a.to_vector(stream), sums = c.to_vector(stream);
    for (int i = 0; i < n; ++i)
      if (sums[i] != first[i] + static_cast<float>(i)) {
        std::printf("tile_add: element %d of %d is %g\n", i, n, sums[i]);
        return 1;
      }
  }
  std::puts("tile_add: all elements correct");
}
