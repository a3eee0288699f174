// The host's -O1 does not keep a kernel's loops from being unrolled.
// RUN: %cxx -O1 -S %s -o - | FileCheck %s --implicit-check-not=nounroll
// CHECK: .entry
// CHECK-COUNT-8: st.global.b32
[[cxo::kernel]] void fill(int *out) {
  for (int i = 0; i < 8; ++i)
    out[i] = i;
}
