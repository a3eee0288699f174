// RUN: %cxx -O1 -w %s -o %t
// RUN: %run %t | FileCheck %s
#include <cxo/cxo.hpp>

#include <cstdio>

using pair [[gnu::vector_size(32)]] = long double;

[[cxo::kernel]] void multiply(cxo::slice<double> out, double x) {
  const pair product = pair{x, 2} * pair{x, -x};
  out[0] = static_cast<double>(product[0]);
  out[1] = static_cast<double>(product[1]);
}

int main() {
  cxo::stream s;
  auto out = cxo::buffer<double>::zeroed(s, 2);
  cxo::launch<multiply>(s, {}, out, 1.5);
  const auto result = out.to_vector(s);
  // CHECK: 2.25 -3
  std::printf("%g %g\n", result[0], result[1]);
}
