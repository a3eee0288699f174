#include "stream.hpp"

double warp_sum(double value);

// A warp for each row.
[[cxo::kernel]] void multiply_kernel(cxo::slice<const unsigned> starts,
                                     cxo::slice<const unsigned> columns,
                                     cxo::slice<const double> values, cxo::slice<const double> x,
                                     cxo::slice<double> y) {
  const std::size_t row = cxo::thread::index_1d() / 32;
  if (row >= y.size())
    return;
  double sum = 0;
  for (unsigned k = starts[row] + cxo::warp::lane(); k < starts[row + 1]; k += 32)
    sum += values[k] * x[columns[k]];
  sum = warp_sum(sum);
  if (cxo::warp::lane() == 0)
    y[row] = sum;
}

void multiply(const sparse_matrix &a, const double *x, double *y) {
  cxo::launch<multiply_kernel>(stream(), cxo::launch_config::for_elements(a.rows * 32),
                               cxo::slice(a.starts, a.rows + 1), cxo::slice(a.columns, a.entries),
                               cxo::slice(a.values, a.entries), cxo::slice(x, a.rows),
                               cxo::slice(y, a.rows));
}
