#include "stream.hpp"

[[cxo::kernel]] void combine_kernel(double a, cxo::slice<const double> x, double b,
                                    cxo::disjoint_slice<double> y) {
  const auto i = cxo::thread::index_1d();
  if (double *slot = y.get(i))
    *slot = a * x[i] + b * *slot;
}

void combine(std::size_t n, double a, const double *x, double b, double *y) {
  cxo::launch<combine_kernel>(stream(), cxo::launch_config::for_elements(n), a, cxo::slice(x, n), b,
                              cxo::slice(y, n));
}
