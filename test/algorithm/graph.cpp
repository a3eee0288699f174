// A graph keeps the memory that the algorithms borrow, and each replay of a scan starts afresh.
// RUN: %cxx -O1 %s -o %t
// RUN: %run %t | FileCheck %s
#include <cxo/algorithm.hpp>
#include <cxo/async.hpp>
#include <cxo/graph.hpp>

#include <cstdio>
#include <vector>

int main() {
  cxo::stream s;
  auto in = cxo::buffer<long>::zeroed(s, 200'000), sums = cxo::buffer<long>::zeroed(s, in.size());
  auto total = cxo::buffer<long>::zeroed(s, 1);
  s.sync();
  const cxo::graph recorded(cxo::on_stream([&](cxo::stream &on) {
    cxo::inclusive_scan(on, in, sums);
    cxo::reduce_into(on, sums, total, 0);
  }));
  // CHECK: 20000100000
  // CHECK-NEXT: 60000300000
  for (const long each : {1, 3}) {
    in.copy_from(s, std::vector<long>(in.size(), each));
    s.sync();
    recorded.replay().sync();
    std::printf("%ld\n", total.to_vector(s)[0]);
  }
}
