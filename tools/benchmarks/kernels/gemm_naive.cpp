// Row-major matrix product C = A * B straight from global memory, one output per thread.
#include "port.hpp"

[[cxo::kernel]] void gemm_naive(int m, int n, int k, cxo::slice<const float> a,
                                cxo::slice<const float> b, cxo::slice<float> c) {
  int col = cxo::block::id().x * cxo::block::dim().x + cxo::thread::id().x;
  int row = cxo::block::id().y * cxo::block::dim().y + cxo::thread::id().y;
  if (row >= m || col >= n)
    return;

  float sum = 0.0f;
  for (int p = 0; p < k; ++p)
    sum += a[row * k + p] * b[p * n + col];
  c[row * n + col] = sum;
}

static int run() {
  const int m = 2304, n = 2048, k = 1792;
  auto a = random_array(m * k, 1, -1.0f, 1.0f);
  auto b = random_array(k * n, 2, -1.0f, 1.0f);
  DeviceVector<float> d_a(a), d_b(b), d_c(m * n);

  const cxo::dim3 block{32, 8}, grid{ceil_div(n, block.x), ceil_div(m, block.y)};
  float ms = median_ms([&] {
    cxo::launch<gemm_naive>(stream(), {grid, block}, m, n, k, d_a.view(), d_b.view(), d_c.view());
  });

  bool ok = matches(d_c, {.abs = 1e-3, .samples = 4096}, [&](size_t i) {
    size_t row = i / n, col = i % n;
    double sum = 0;
    for (int p = 0; p < k; ++p)
      sum += double(a[row * k + p]) * b[p * n + col];
    return sum;
  });
  return report("gemm_naive", ms, ok);
}

static const Port port("gemm_naive", run);
