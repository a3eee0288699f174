// Where the host can bound the indices, the kernel gets an entry point with no checks.
// RUN: %cxo pipeline %s --arch sm_90 --stage optimize | FileCheck %s
#include <cxo/cxo.hpp>

using input = cxo::slice<const int>;

// CHECK-LABEL: define {{.*}}stencil
// CHECK: call {{.*}}__cxo_fault_on_gpu
// CHECK-LABEL: define {{.*}}stencil{{.*}}$proved
// CHECK-NOT: icmp {{u[lg]t}} i64
// CHECK-COUNT-3: load i32, {{.*}} !invariant.load
// CHECK-NOT: br
// CHECK: store i32
[[cxo::kernel]] void stencil(input a, cxo::slice<int> c, int n) {
  const int i = cxo::block::id().x * cxo::block::dim().x + cxo::thread::id().x;
  if (i > 0 && i < n - 1)
    c[i] = a[i - 1] + a[i] + a[i + 1];
}

// CHECK-LABEL: define {{.*}}from_memory
// CHECK-NOT: $proved
[[cxo::kernel]] void from_memory(input a, cxo::slice<int> c, const int *where) {
  c[*where] = a[*where];
}
