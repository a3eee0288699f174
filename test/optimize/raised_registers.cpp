// `ptxas` would hold the code that leads to a call or a plain `trap` to the registers that the kernel
// starts with.
// RUN: %cxo inspect %s --arch sm_90a | FileCheck %s
#include <cxo/cxo.hpp>
#include <cxo/warpgroup.hpp>

// CHECK: setmaxnreg.inc
// CHECK-NOT: {{call|trap}}
// CHECK: @always trap
// CHECK-NOT: call
// CHECK: {{^}}}
[[cxo::kernel, cxo::launch_bounds(384, 1)]] void raised(cxo::slice<int> at) {
  cxo::warpgroup::increase_registers<232>();
  at[at[0]] = 1;
}
