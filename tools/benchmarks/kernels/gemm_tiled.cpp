// Row-major matrix product C = A * B through shared-memory tiles, one output per thread.
#include "port.hpp"

constexpr int TILE = 32;

[[cxo::kernel]] void gemm_tiled(int m, int n, int k, cxo::slice<const float> a,
                                cxo::slice<const float> b, cxo::slice<float> c) {
  static cxo::shared_array<float, TILE, TILE> a_tile;
  static cxo::shared_array<float, TILE, TILE> b_tile;
  int tx = cxo::thread::id().x, ty = cxo::thread::id().y;
  int col = cxo::block::id().x * TILE + tx, row = cxo::block::id().y * TILE + ty;

  float sum = 0.0f;
  for (int base = 0; base < k; base += TILE) {
    a_tile[ty][tx] = row < m && base + tx < k ? a[row * k + base + tx] : 0.0f;
    b_tile[ty][tx] = col < n && base + ty < k ? b[(base + ty) * n + col] : 0.0f;
    cxo::block::sync();
    for (int p = 0; p < TILE; ++p) {
      cxo::unroll();
      sum += a_tile[ty][p] * b_tile[p][tx];
    }
    cxo::block::sync();
  }
  if (row < m && col < n)
    c[row * n + col] = sum;
}

static int run() {
  const int m = 2304, n = 2048, k = 1792;
  auto a = random_array(m * k, 1, -1.0f, 1.0f);
  auto b = random_array(k * n, 2, -1.0f, 1.0f);
  DeviceVector<float> d_a(a), d_b(b), d_c(m * n);

  const cxo::dim3 block{TILE, TILE}, grid{ceil_div(n, block.x), ceil_div(m, block.y)};
  float ms = median_ms([&] {
    cxo::launch<gemm_tiled>(stream(), {grid, block}, m, n, k, d_a.view(), d_b.view(), d_c.view());
  });

  bool ok = matches(d_c, {.abs = 1e-3, .samples = 4096}, [&](size_t i) {
    size_t row = i / n, col = i % n;
    double sum = 0;
    for (int p = 0; p < k; ++p)
      sum += double(a[row * k + p]) * b[p * n + col];
    return sum;
  });
  return report("gemm_tiled", ms, ok);
}

static const Port port("gemm_tiled", run);
