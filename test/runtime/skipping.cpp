// A kernel that cannot fault is still skipped behind one that did, and only then.
// RUN: %cxx -O2 %s -o %t
// RUN: %run %t | FileCheck %s
#include "Inputs/report.hpp"

[[cxo::kernel]] void count(cxo::disjoint_slice<int> all) {
  if (int *each = all.get(cxo::thread::index_1d()))
    ++*each;
}

[[cxo::kernel]] void poke(cxo::slice<int> all, cxo::slice<const int> at) { ++all[at[0]]; }

int main() {
  cxo::stream s, other;
  auto runs = cxo::buffer<int>::from_host(s, {0});
  const auto good = cxo::buffer<int>::from_host(s, {0}), bad = cxo::buffer<int>::from_host(s, {-7});

  // CHECK: first: kernel 'poke' faulted at {{.*}}skipping.cpp:11 {{.*}}; as a signed number it is -7
  attempt("first", s, [&] {
    cxo::launch<count>(s, {}, runs);
    cxo::launch<poke>(s, {}, runs, bad);
    cxo::launch<count>(s, {}, runs);
  });
  // CHECK-NEXT: before the fault: 1.
  show("before the fault", s, runs);

  // CHECK-NEXT: waiter: kernel 'poke' faulted
  // CHECK-NEXT: source: kernel 'poke' faulted
  attempt("waiter", other, [&] {
    cxo::launch<poke>(s, {}, runs, bad);
    const cxo::event after = s.record();
    while (!after.ready()) {
    }
    cxo::launch<count>(s, {}, runs);
    other.wait(after);
    cxo::launch<count>(other, {}, runs);
  });
  attempt("source", s, [] {});
  // CHECK-NEXT: behind a finished fault: 1.
  show("behind a finished fault", s, runs);

  cxo::launch<poke>(s, {}, runs, good);
  other.wait(s.record());
  cxo::launch<count>(other, {}, runs);
  // CHECK-NEXT: behind none: 3.
  show("behind none", other, runs);
}
