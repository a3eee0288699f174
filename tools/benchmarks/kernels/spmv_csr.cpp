// Sparse matrix-vector product in compressed sparse row form, one warp per row.
#include "port.hpp"

constexpr int BLOCK = 256;

[[cxo::kernel]] void spmv_csr(int rows, cxo::slice<const int> row_start,
                              cxo::slice<const int> columns, cxo::slice<const float> values,
                              cxo::slice<const float> x, cxo::slice<float> y) {
  int row = (cxo::block::id().x * cxo::block::dim().x + cxo::thread::id().x) / 32;
  int lane = cxo::thread::id().x % 32;
  if (row >= rows)
    return;

  int end = row_start[row + 1];
  float sum = 0.0f;
  for (int j = row_start[row] + lane; j < end; j += 32)
    sum += values[j] * x[columns[j]];
  for (int offset = 16; offset > 0; offset /= 2)
    sum += cxo::warp::shuffle_down(sum, offset);
  if (lane == 0)
    y[row] = sum;
}

static int run() {
  // A banded matrix: each row has 16 to 112 entries in ascending columns near the diagonal.
  const int rows = 1'600'000, max_length = 112, max_gap = 32, band = max_length * max_gap;
  Random random(1);
  std::vector<int> row_start(rows + 1);
  for (int row = 0; row < rows; ++row)
    row_start[row + 1] = row_start[row] + random.uniform(16, max_length);
  std::vector<int> columns(row_start[rows]);
  for (int row = 0; row < rows; ++row) {
    int column = std::clamp(row - band / 4, 0, rows - 1 - band);
    for (int j = row_start[row]; j < row_start[row + 1]; ++j)
      columns[j] = column += random.uniform(1, max_gap);
  }
  auto values = random_array(columns.size(), 2, -1.0f, 1.0f);
  auto x = random_array(rows, 3, -1.0f, 1.0f);
  DeviceVector<int> d_row_start(row_start), d_columns(columns);
  DeviceVector<float> d_values(values), d_x(x), d_y(rows);

  float ms = median_ms([&] {
    cxo::launch<spmv_csr>(stream(), {{ceil_div(rows, BLOCK / 32)}, {BLOCK}}, rows,
                          d_row_start.view(), d_columns.view(), d_values.view(), d_x.view(),
                          d_y.view());
  });

  bool ok = matches(d_y, {.abs = 1e-4, .samples = 200'000}, [&](size_t row) {
    double sum = 0;
    for (int j = row_start[row]; j < row_start[row + 1]; ++j)
      sum += double(values[j]) * x[columns[j]];
    return sum;
  });
  return report("spmv_csr", ms, ok);
}

static const Port port("spmv_csr", run);
