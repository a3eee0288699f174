// Nothing is lost to destruction, to a lack of memory or to exit.
// RUN: %cxx -O2 %s -o %t
// RUN: %run %t 2>&1 | FileCheck %s --implicit-check-not=error:
#include "Inputs/report.hpp"

#include <cstdlib>
#include <optional>
#include <vector>

// These are destroyed after the driver has shut down.
std::optional<cxo::stream> late_stream;
cxo::buffer<int> late_buffer;

[[cxo::kernel]] void poke(cxo::slice<int> out, std::size_t i) { ++out[i]; }

[[cxo::kernel]] void slow_sum(cxo::slice<const int> in, cxo::slice<int> out) {
  for (const int value : in)
    out[0] += value;
}

int main() {
  cxo::stream s, other;
  auto out = cxo::buffer<int>::zeroed(other, 1);
  constexpr std::size_t n = 1 << 20;
  cxo::launch<slow_sum>(other, {}, cxo::buffer<int>::from_host(s, std::vector<int>(n, 1)), out);
  const auto successor = cxo::buffer<int>::zeroed(s, n);
  // CHECK: destroyed in use: 1048576.
  show("destroyed in use", other, out);

  // CHECK: too large: out of memory on {{.*}}: 1125899906842624 elements of 4 bytes
  attempt("too large", s, [&] { (void)cxo::buffer<int>::zeroed(s, std::size_t{1} << 50); });

  // CHECK: fault: kernel 'poke' faulted {{.*}} index 1 is out of bounds
  attempt("fault", other, [&] {
    cxo::launch<poke>(other, {}, out, 1);
    cxo::launch<poke>(other, {}, out, 0);
  });
  // CHECK: skipped: 1048576.
  show("skipped", other, out);

  {
    cxo::stream brief;
    cxo::launch<poke>(brief, {}, out, 7);
    // CHECK: cxo: error: kernel 'poke' faulted {{.*}} index 7
  }

  late_buffer = cxo::buffer<int>::zeroed(late_stream.emplace(), 1);
  cxo::launch<poke>(*late_stream, {}, late_buffer, 8);
  cxo::launch<poke>(s, {}, out, 9);
  // CHECK-DAG: cxo: error: kernel 'poke' faulted {{.*}} index 8
  // CHECK-DAG: cxo: error: kernel 'poke' faulted {{.*}} index 9
  std::exit(0);
}
