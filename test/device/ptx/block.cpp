// Indices, barriers, shared memory and the hardware's registers.
// RUN: %cxo inspect %s --arch sm_90 | FileCheck %s
#include <cxo/cxo.hpp>
#include <cxo/group.hpp>
#include <cxo/hardware.hpp>
#include <cxo/warpgroup.hpp>

using namespace cxo;

// CHECK-DAG: .extern .shared .align 1024 .b8 [[DYNAMIC:[a-z_]+]][];

// CHECK-LABEL: .entry {{.*}}thread_ranks
// CHECK-DAG: %tid.x
// CHECK-DAG: %tid.y
// CHECK-DAG: %tid.z
// CHECK-DAG: %ntid.x
// CHECK-DAG: %ntid.y
// CHECK-DAG: %ntid.z
// CHECK-DAG: shr.u32 {{.*}}, 5;
// CHECK-DAG: shr.u32 {{.*}}, 7;
[[cxo::kernel]] void thread_ranks(unsigned *out) {
  out[0] = thread::rank();
  out[1] = block::size();
  out[2] = warp::rank();
  out[3] = warpgroup::rank();
}

// CHECK-LABEL: .entry {{.*}}block_ranks
// CHECK-DAG: %ctaid.x
// CHECK-DAG: %ctaid.y
// CHECK-DAG: %ctaid.z
// CHECK-DAG: %nctaid.x
// CHECK-DAG: %nctaid.y
// CHECK-DAG: %nctaid.z
[[cxo::kernel]] void block_ranks(std::size_t *out) {
  out[0] = block::rank();
  out[1] = grid::size();
}

// CHECK-LABEL: .entry {{.*}}indices
// CHECK-DAG: %ctaid.x
// CHECK-DAG: %tid.x
// CHECK-DAG: %nctaid.x
// CHECK: [[STEP:\$L[_A-Z0-9]+]]:
// CHECK: pmevent 5;
// CHECK: bra [[STEP]];
[[cxo::kernel]] void indices(std::size_t *out, std::size_t n) {
  out[thread::index_1d()] = 1;
  for (auto i : thread::grid_stride(n)) {
    hardware::profiler_event<5>();
    out[i] = 2;
  }
}

// CHECK-LABEL: .entry {{.*}}in_a_plane
// CHECK-DAG: %ctaid.y
// CHECK-DAG: %tid.y
// CHECK-DAG: %ctaid.x
// CHECK-DAG: %tid.x
[[cxo::kernel]] void in_a_plane(std::size_t *out) {
  out[thread::index_2d().row()] = thread::index_2d().col();
}

// CHECK-LABEL: .entry {{.*}}barriers
// CHECK: .maxntid 256
// CHECK: .minnctapersm 2
// CHECK: bar.sync 0;
// CHECK: bar.red.popc.u32
// CHECK: bar.red.and.pred
// CHECK: bar.red.or.pred
// CHECK: barrier.arrive 3, 64;
// CHECK: barrier.sync 4, 96;
// CHECK: bar.sync 0;
[[cxo::kernel, cxo::launch_bounds(256, 2)]] void barriers(unsigned *out, bool vote) {
  block::sync();
  out[0] = block::sync_count(vote);
  out[1] = block::sync_all(vote);
  out[2] = block::sync_any(vote);
  named_barrier(3, 64).arrive();
  named_barrier(4, 96).arrive_and_wait();
  block_group().sync();
}

// CHECK-LABEL: .entry {{.*}}whole_grid
// CHECK: bar.sync 0;
// CHECK-DAG: %envreg1
// CHECK-DAG: atom.release.gpu.add.u32
// CHECK-DAG: ld.acquire.gpu.u32
// CHECK-DAG: bar.sync 0;
[[cxo::kernel]] void whole_grid() { grid_group().sync(); }

// A thread's own store is read again after the barrier, since another may have overwritten it.
// CHECK-LABEL: .entry {{.*}}static_shared
// CHECK: .shared .align 128 .b8 {{.*}}[4224];
// CHECK: st.shared.b32
// CHECK: bar.sync 0;
// CHECK: ld.shared.b32
[[cxo::kernel]] void static_shared(float *out) {
  alignas(128) static shared_array<float, 32, 33> tile;
  tile[warp::lane()][1] = *out;
  block::sync();
  *out = tile[warp::lane()][1];
}

// CHECK-LABEL: .entry {{.*}}sized_by_launch
// CHECK-DAG: %dynamic_smem_size
// CHECK-DAG: [[DYNAMIC]]
// CHECK-DAG: ld.shared.b32
// CHECK-DAG: st.shared.b16
[[cxo::kernel]] void sized_by_launch(unsigned i) {
  dynamic_shared<short>(64, 8)[i] = static_cast<short>(dynamic_shared<int>()[i] >> 9);
}

// CHECK-LABEL: .entry {{.*}}hardware_state
// CHECK: %clock64;
// CHECK: %clock;
// CHECK: %globaltimer;
// CHECK: nanosleep.u32
// CHECK: pmevent 7;
// CHECK: brkpt;
// CHECK-DAG: %smid;
// CHECK-DAG: %nsmid;
// CHECK-DAG: %warpid;
// CHECK-DAG: %nwarpid;
// CHECK-DAG: %gridid;
// CHECK-DAG: %total_smem_size;
[[cxo::kernel]] void hardware_state(std::uint64_t *out) {
  out[0] = hardware::cycles();
  out[1] = hardware::cycles32();
  out[2] = hardware::nanoseconds();
  hardware::nanosleep(100);
  hardware::profiler_event<7>();
  hardware::breakpoint();
  out[3] = hardware::multiprocessor();
  out[4] = hardware::multiprocessor_limit();
  out[5] = hardware::warp_slot();
  out[6] = hardware::warp_slot_limit();
  out[7] = hardware::launch_id();
  out[8] = hardware::shared_bytes();
}

// CHECK-LABEL: .entry {{.*}}unrolled
// CHECK-COUNT-200: pmevent 1;
// CHECK-NOT: pmevent 1;
// CHECK-COUNT-3: pmevent 2;
// CHECK-NOT: pmevent 2;
// CHECK: .pragma "nounroll";
// CHECK: pmevent 3;
// CHECK-NOT: pmevent
[[cxo::kernel]] void unrolled() {
  for (unsigned i = 0; i < 200; ++i) {
    unroll();
    hardware::profiler_event<1>();
  }
  for (unsigned i = 0; i < 30; ++i) {
    unroll<3>();
    hardware::profiler_event<2>();
  }
  for (unsigned i = 0; i < 4; ++i) {
    unroll<1>();
    hardware::profiler_event<3>();
  }
}
