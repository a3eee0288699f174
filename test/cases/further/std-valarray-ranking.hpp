// Ranking: smooth scores with valarray, then order them with stable_sort and stable_partition.
#include <algorithm>
#include <cstdint>
#include <numeric>
#include <valarray>
#include <vector>

HD inline std::uint64_t compute(std::uint32_t i) {
  std::valarray<int> scores(20 + i % 8);
  std::uint32_t state = i;
  for (int &score : scores)
    score = (state = state * 1664525u + 1013904223u) >> 27;
  std::valarray<int> smooth = (scores.cshift(-1) + 2 * scores + scores.cshift(1)) / 8;
  smooth[smooth > 11] = 11;
  smooth[std::slice(0, 4, 5)] = 0;

  std::vector<int> order(smooth.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](int a, int b) { return smooth[a] > smooth[b]; });
  std::stable_partition(order.begin(), order.end(), [&](int k) { return scores[k] % 2 == 0; });
  std::uint64_t hash = smooth.sum();
  for (int k : order)
    hash = hash * 29 + k;
  return hash;
}
