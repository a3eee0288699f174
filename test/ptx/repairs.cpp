// What `ptxas` assembles wrongly does not reach it, and the results are the host's.
// RUN: %cxo inspect %s --arch sm_90 | FileCheck %s --check-prefix=PTX
// RUN: %cxx -O2 %s -o %t
// RUN: %run %t | FileCheck %s
#include <cxo/cxo.hpp>

#include <cstdio>

struct [[gnu::packed]] record {
  char tag;
  double value;
};

// PTX-LABEL: .entry {{.*}}store_packed
// PTX-NOT: st.global.b8 [{{.*}}], %rd
// PTX: cvt.u16.u64 low0, %rd{{[0-9]+}}; st.global.b8 [{{.*}}], low0;
// PTX-NOT: st.global.b8 [{{.*}}], %rd
[[cxo::kernel]] void store_packed(cxo::slice<record> out, int n) { out[0].value = n; }

// PTX-LABEL: .entry {{.*}}negate
// PTX-NOT: neg.s16
// PTX: neg.s32 wide
[[cxo::kernel]] void negate(cxo::slice<short> out, short n) {
  out[0] = __builtin_elementwise_sub_sat(short{0}, n);
}

int main() {
  cxo::stream s;
  auto records = cxo::buffer<record>::zeroed(s, 1);
  auto shorts = cxo::buffer<short>::zeroed(s, 1);
  cxo::launch<store_packed>(s, {}, records, 7);
  cxo::launch<negate>(s, {}, shorts, short{-32768});
  // CHECK: 0x1.cp+2 32767
  std::printf("%a %d\n", records.to_vector(s)[0].value, shorts.to_vector(s)[0]);
}
