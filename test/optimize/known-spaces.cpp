// Where an address's memory is known, an atomic does not ask for it.
// RUN: %cxo pipeline %s --arch sm_90 --stage optimize | FileCheck %s
#include <cxo/atomic.hpp>
#include <cxo/cxo.hpp>

// CHECK-LABEL: define {{.*}}known
// CHECK-NOT: isspacep
[[cxo::kernel]] void known(cxo::slice<int> total) {
  static cxo::shared_array<int, 1> count;
  cxo::atomic_ref(total[0]).fetch_add(cxo::atomic_ref(count[0]).fetch_add(1));
}

// CHECK-LABEL: define {{.*}}either
// CHECK: isspacep
[[cxo::kernel]] void either(cxo::slice<int> total, bool own) {
  int count = 0;
  total[1] = cxo::atomic_ref(own ? count : total[0]).fetch_add(1);
}
