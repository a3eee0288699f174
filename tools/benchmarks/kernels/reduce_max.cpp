// Maximum of an array in two passes, each a grid-stride loop and a shared-memory tree.
#include "port.hpp"

constexpr int BLOCK = 256;
constexpr int GRID = 1024;

[[cxo::kernel]] void reduce_max(size_t n, cxo::slice<const float> in, cxo::slice<float> out) {
  static cxo::shared_array<float, BLOCK> partial;
  int t = cxo::thread::id().x;

  float best = -INFINITY;
  size_t stride = size_t(cxo::grid::dim().x) * BLOCK;
  for (size_t i = size_t(cxo::block::id().x) * BLOCK + t; i < n; i += stride)
    best = std::fmax(best, in[i]);
  partial[t] = best;
  cxo::block::sync();

  for (int half = BLOCK / 2; half > 0; half /= 2) {
    if (t < half)
      partial[t] = std::fmax(partial[t], partial[t + half]);
    cxo::block::sync();
  }
  if (t == 0)
    out[cxo::block::id().x] = partial[0];
}

static int run() {
  const size_t n = 250'000'000;
  auto in = random_array(n, 1, -1000.0f, 1000.0f);
  DeviceVector<float> d_in(in), d_block_max(GRID), d_max(1);

  float ms = median_ms([&] {
    cxo::launch<reduce_max>(stream(), {{GRID}, {BLOCK}}, n, d_in.view(), d_block_max.view());
    cxo::launch<reduce_max>(stream(), {{1}, {BLOCK}}, GRID, d_block_max.view(), d_max.view());
  });

  std::vector<float> block_max(GRID, -INFINITY);
  on_all_cores(GRID, [&](size_t first, size_t last) {
    for (size_t block = first; block < last; ++block) {
      float best = -INFINITY;
      for (size_t i = block * BLOCK; i < n; i += GRID * BLOCK)
        for (size_t j = i; j < std::min(i + BLOCK, n); ++j)
          best = std::max(best, in[j]);
      block_max[block] = best;
    }
  });
  float overall = *std::max_element(block_max.begin(), block_max.end());
  bool ok = matches(d_block_max, {}, [&](size_t i) { return block_max[i]; }) &&
            matches(d_max, {}, [&](size_t) { return overall; });
  return report("reduce_max", ms, ok);
}

static const Port port("reduce_max", run);
