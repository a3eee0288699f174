// Row-major matrix-vector product y = A * x, one warp per row.
#include "port.hpp"

constexpr int BLOCK = 256;

[[cxo::kernel]] void gemv(int rows, int cols, cxo::slice<const float> a, cxo::slice<const float> x,
                          cxo::slice<float> y) {
  int row = (cxo::block::id().x * cxo::block::dim().x + cxo::thread::id().x) / 32;
  int lane = cxo::thread::id().x % 32;
  if (row >= rows)
    return;

  cxo::slice<const float> a_row = a.subslice(size_t(row) * cols, cols);
  float sum = 0.0f;
  for (int col = lane; col < cols; col += 32)
    sum += a_row[col] * x[col];
  for (int offset = 16; offset > 0; offset /= 2)
    sum += cxo::warp::shuffle_down(sum, offset);
  if (lane == 0)
    y[row] = sum;
}

static int run() {
  const int rows = 44000, cols = 8192;
  auto a = random_array(size_t(rows) * cols, 1, -1.0f, 1.0f);
  auto x = random_array(cols, 2, -1.0f, 1.0f);
  DeviceVector<float> d_a(a), d_x(x), d_y(rows);

  float ms = median_ms([&] {
    cxo::launch<gemv>(stream(), {{ceil_div(rows, BLOCK / 32)}, {BLOCK}}, rows, cols, d_a.view(),
                      d_x.view(), d_y.view());
  });

  bool ok = matches(d_y, {.abs = 1e-3, .samples = 4096}, [&](size_t row) {
    double sum = 0;
    for (int col = 0; col < cols; ++col)
      sum += double(a[row * cols + col]) * x[col];
    return sum;
  });
  return report("gemv", ms, ok);
}

static const Port port("gemv", run);
