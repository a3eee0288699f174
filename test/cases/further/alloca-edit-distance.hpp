// Sequence alignment: edit distance with alloca strings and a variable-length row in a loop.
#include <algorithm>
#include <alloca.h>
#include <cstdint>

#pragma clang diagnostic ignored "-Wvla-cxx-extension"

HD inline int edit_distance(const char *a, int m, const char *b, int n) {
  int row[n + 1];
  for (int c = 0; c <= n; ++c)
    row[c] = c;
  for (int r = 1; r <= m; ++r) {
    int next[n + 1];
    next[0] = r;
    for (int c = 1; c <= n; ++c)
      next[c] = std::min({row[c] + 1, next[c - 1] + 1, row[c - 1] + (a[r - 1] != b[c - 1])});
    std::copy_n(next, n + 1, row);
  }
  return row[n];
}

HD inline std::uint32_t compute(std::uint32_t i) {
  const int m = 8 + i % 23, n = 5 + i % 29;
  char *read = static_cast<char *>(alloca(m + n));
  std::uint32_t state = i;
  for (int k = 0; k < m + n; ++k)
    read[k] = "ACGT"[(state = state * 1664525u + 1013904223u) >> 30];
  return edit_distance(read, m, read + m, n) * 100 + edit_distance(read, m / 2, read + 1, n);
}
