// What has instructions of its own from sm_90, and does without them before.
// RUN: %cxo inspect %s --arch sm_90 | FileCheck %s
// RUN: %cxo inspect %s --arch sm_80 | not grep -E 'griddepcontrol|16x2'
#include <cxo/grid.hpp>
#include <cxo/integer.hpp>
#include <cxo/vec.hpp>

using namespace cxo;

// What the earlier kernel writes is read after the wait, and not through the read-only cache. So is
// the flag of a fault.
// CHECK-LABEL: .entry {{.*}}dependent
// CHECK: griddepcontrol.launch_dependents;
// CHECK: griddepcontrol.wait;
// CHECK: ld.volatile.global.b32
// CHECK: ld.global.b32
// CHECK: st.global
[[cxo::kernel]] void dependent(slice<const float> in, slice<float> out) {
  grid::let_next_start();
  grid::wait_for_previous();
  out[0] = in[0];
}

// CHECK-LABEL: .entry {{.*}}short_integers
// CHECK: max.s16x2
// CHECK-COUNT-2: min.u16x2
// CHECK: vabsdiff4.u32.s32.s32.add
[[cxo::kernel]] void short_integers(vec<short, 2> *s, vec<unsigned short, 4> *u, int *bytes) {
  s[0] = elementwise_max(s[1], s[2]);
  u[0] = elementwise_min(u[1], u[2]);
  bytes[0] = static_cast<int>(sum_distances4(bytes[1], bytes[2]));
}
