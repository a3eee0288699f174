// A thread that waits on an atomic does not hang when the one that would change it has faulted.
// RUN: %cxx -O2 %s -o %t
// RUN: %run %t | FileCheck %s
#include "Inputs/report.hpp"

[[cxo::kernel]] void relay(cxo::slice<int> data, std::size_t source) {
  const cxo::atomic_ref flag(data[0]);
  if (cxo::thread::index_1d() == 0) {
    flag.store(data[source]);
  } else {
    flag.wait(0);
    cxo::atomic_ref(data[2]) += 1;
  }
}

int main() {
  cxo::stream s;
  auto data = cxo::buffer<int>::from_host(s, {0, 5, 0});
  const cxo::launch_config config = {.grid = {2}, .block = {64}};
  // CHECK: fault: kernel 'relay' faulted at {{.*}}faulted_waits.cpp:9 {{.*}} index 3 is out of bounds
  attempt("fault", s, [&] { cxo::launch<relay>(s, config, data, 3); });
  // CHECK: after: 5 5 127.
  cxo::launch<relay>(s, config, data, 1);
  show("after", s, data);
}
