// The note after a refused parameter or capture suggests something that would compile.
// RUN: not %cxx -c %s -o %t -fno-caret-diagnostics 2>&1 | FileCheck %s
// RUN: not %cxx -c %s -o %t -fno-caret-diagnostics -DCAPTURES 2>&1 | FileCheck %s --check-prefix=HELD
#include <cxo/cxo.hpp>

#include <tuple>
#include <vector>

#ifndef CAPTURES
// CHECK: error: kernel parameter 'owned'
// CHECK-NEXT: note: a buffer stays on the host; take a cxo::slice parameter
[[cxo::kernel]] void by_value(cxo::buffer<int> owned);
// CHECK: error: kernel parameter 'lent'
// CHECK-NEXT: note: a buffer stays on the host
[[cxo::kernel]] void by_reference(const cxo::buffer<int> &lent);
// CHECK: error: kernel parameter 'i'
// CHECK-NEXT: note: each thread gets its own index inside the kernel
[[cxo::kernel]] void indexed(cxo::thread_index<cxo::linear> i);
// CHECK: error: kernel parameter 'both'
// CHECK-NEXT: note: pass its members one by one
[[cxo::kernel]] void paired(std::tuple<int, int> both);
#endif

void captures(cxo::stream &s, cxo::buffer<int> &data, std::vector<int> &list, int number) {
  // HELD: error: 'data' is captured
  // HELD-NEXT: note: a buffer stays on the host
  // HELD: error: 'list' is captured
  // HELD-NEXT: note: put its data in a cxo::buffer
  // HELD: error: 'number' is captured
  // HELD-NEXT: note: capture it by value
  cxo::launch(s, {}, [&data, &list, &number] { number = data.empty() && list.empty(); });
}
