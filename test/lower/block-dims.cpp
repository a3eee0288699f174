// A declared block is a constant, and settles checks against the thread's place.
// RUN: %cxo inspect %s --arch sm_90 | FileCheck %s --implicit-check-not=%ntid \
// RUN:   --implicit-check-not=__cxo_fault --implicit-check-not=maxntid
#include <cxo/cxo.hpp>

// CHECK: .reqntid 32, 4, 1
// CHECK: st.global.b32 [{{.*}}], 128;
[[cxo::kernel, cxo::block_dims(32, 4), cxo::launch_bounds(128)]] void fixed(unsigned *out) {
  static cxo::shared_array<unsigned, 4, 32> tile;
  tile[cxo::thread::id().y][cxo::thread::id().x] = out[1];
  cxo::block::sync();
  out[tile[0][0]] = cxo::block::size();
}
