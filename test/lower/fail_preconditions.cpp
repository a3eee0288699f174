// RUN: not %cxx -c %s -o %t.o 2>&1 | FileCheck %s --implicit-check-not=error:
#include <cxo/cxo.hpp>

// CHECK: :[[@LINE+2]]:{{.*}} error: a launch cannot evaluate the preconditions of kernel 'reads'
// CHECK: note: put them first in the kernel, and use only its parameters and the launch's shape
[[cxo::kernel]] void reads(cxo::slice<const int> a) { cxo::precondition(a[0] > 0); }

// CHECK: error: {{.*}} kernel 'per_thread'
[[cxo::kernel]] void per_thread(unsigned n) { cxo::precondition(cxo::thread::id().x < n); }

// CHECK: error: {{.*}} kernel 'per_block'
[[cxo::kernel]] void per_block(unsigned n) { cxo::precondition(cxo::block::id().x < n); }

// CHECK: error: {{.*}} kernel 'late'
[[cxo::kernel]] void late(int *out, int n) {
  *out = 1;
  cxo::precondition(n > 0);
}

cxo::device_global<int> limit = 0;
// CHECK: error: {{.*}} kernel 'global'
[[cxo::kernel]] void global(int n) { cxo::precondition(n < limit.get()); }

// A GPU's code would assume what the host, which is no GPU, had not tested.
// CHECK: error: {{.*}} kernel 'on_gpus'
[[cxo::kernel]] void on_gpus(int n) { cxo::precondition(!cxo::target::is_gpu() || n % 32 == 0); }

// CHECK: error: {{.*}} kernel 'on_hopper'
[[cxo::kernel]] void on_hopper(int n) {
  if (cxo::target::supports<"sm_90">())
    cxo::precondition(n % 64 == 0);
}

[[cxo::kernel]] void asks_for_later(int *out, int n) {
  const unsigned architecture = cxo::target::architecture();
  cxo::precondition(n % cxo::block::dim().x == 0);
  *out = static_cast<int>(architecture);
}
