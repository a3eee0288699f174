// Indices and sizes beyond 32 bits.
// REQUIRES: gpu
// RUN: %cxx -O2 %s -o %t
// RUN: %run %t | FileCheck %s
#include "Inputs/report.hpp"

[[cxo::kernel]] void mark(cxo::disjoint_slice<char> out) {
  const auto i = cxo::thread::index_1d();
  if (char *slot = out.get(i))
    *slot = static_cast<char>(*slot + 1 + (i >> 32));
}

[[cxo::kernel]] void sample(cxo::slice<const char> in, std::size_t i, cxo::slice<int> out) {
  out[0] = in[0] + 10 * in[i];
}

int main() {
  constexpr std::size_t n = (std::size_t{1} << 32) + 5;
  cxo::stream s;
  auto data = cxo::buffer<char>::zeroed(s, n);
  auto out = cxo::buffer<int>::zeroed(s, 1);
  cxo::launch<mark>(s, cxo::launch_config::for_elements(n), data);
  cxo::launch<sample>(s, {}, data, n - 1, out);
  // CHECK: ends: 21.
  show("ends", s, out);
  // CHECK: past: {{.*}}index 4294967301 is out of bounds for size 4294967301
  attempt("past", s, [&] { cxo::launch<sample>(s, {}, data, n, out); });
}
