#include "stream.hpp"

#include <atomic>

// The first lane gets the sum.
double warp_sum(double value) {
  for (unsigned distance = 16; distance > 0; distance /= 2)
    value += cxo::warp::shuffle_down(value, distance);
  return value;
}

[[cxo::kernel]] void dot_kernel(cxo::slice<const double> x, cxo::slice<const double> y,
                                cxo::slice<double> sum) {
  static cxo::shared_array<double, 4> parts;
  double part = 0;
  for (auto i : cxo::thread::grid_stride(x.size()))
    part += x[i] * y[i];
  part = warp_sum(part);
  if (cxo::warp::lane() == 0)
    parts[cxo::warp::rank()] = part;
  cxo::block::sync();
  if (cxo::thread::rank() == 0)
    cxo::atomic_ref(sum[0]).fetch_add(parts[0] + parts[1] + parts[2] + parts[3],
                                      std::memory_order_relaxed);
}

void dot(std::size_t n, const double *x, const double *y, double *sum) {
  cxo::launch<dot_kernel>(stream(), {.grid = {4}, .block = {128}}, cxo::slice(x, n),
                          cxo::slice(y, n), cxo::slice(sum, 1));
}
