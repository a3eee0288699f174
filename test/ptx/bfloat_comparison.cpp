// `ptxas` takes a comparison of bfloat16 values under --fast-math.
// RUN: %cxo inspect %s --arch sm_90 --fast-math | FileCheck %s
#include <cxo/cxo.hpp>

// CHECK: setp.{{[a-z]+}}.bf16
[[cxo::kernel]] void less(cxo::slice<bool> out, cxo::slice<const __bf16> in) {
  out[0] = in[0] < in[1];
}
