// Shuffles, votes, matches, groups, reductions and scans.
// RUN: %cxo inspect %s --arch sm_90 | FileCheck %s --implicit-check-not=__local_depot
#include <cxo/cxo.hpp>
#include <cxo/reduce.hpp>

using namespace cxo;

// CHECK-LABEL: .entry {{.*}}lane_registers
// CHECK-DAG: %laneid
// CHECK-DAG: %lanemask_lt
// CHECK-DAG: %lanemask_gt
// CHECK-DAG: activemask.b32
// CHECK-DAG: bar.warp.sync 255;
[[cxo::kernel]] void lane_registers(unsigned *out) {
  out[0] = warp::lane();
  out[1] = warp::lanes_below();
  out[2] = warp::lanes_above();
  out[3] = warp::active_lanes();
  warp::sync(0xff);
}

struct odd_size {
  char bytes[9];
};

// CHECK-LABEL: .entry {{.*}}shuffles
// CHECK: shfl.sync.idx.b32 {{.*}}, 3, 31, -1;
// CHECK: shfl.sync.up.b32 {{.*}}, 1, 0, 255;
// CHECK-COUNT-2: shfl.sync.down.b32 {{.*}}, 2, 31, -1;
// CHECK-COUNT-3: shfl.sync.bfly.b32 {{.*}}, 4, 31, -1;
// CHECK-NOT: shfl
[[cxo::kernel]] void shuffles(char *c, float *f, double *d, odd_size *s) {
  *c = warp::shuffle(*c, 3);
  *f = warp::shuffle_up(*f, 1, 0xff);
  *d = warp::shuffle_down(*d, 2);
  *s = warp::shuffle_xor(*s, 4);
}

// CHECK-LABEL: .entry {{.*}}votes
// CHECK: vote.sync.ballot.b32
// CHECK: vote.sync.all.pred
// CHECK: vote.sync.any.pred
// CHECK: match.any.sync.b32
// CHECK: match.any.sync.b64
// CHECK: match.all.sync.b32
// CHECK: match.all.sync.b64
// CHECK: elect.sync _|%p
[[cxo::kernel]] void votes(unsigned *out, bool vote, float narrow, long wide) {
  out[0] = warp::ballot(vote);
  out[1] = warp::all(vote);
  out[2] = warp::any(vote);
  out[3] = warp::match_any(narrow);
  out[4] = warp::match_any(wide);
  out[5] = warp::match_all(narrow);
  out[6] = warp::match_all(wide);
  out[7] = warp::elect();
}

template <class Group> CXO_INLINE void use(const Group &group, unsigned *out) {
  group.sync();
  out[0] = group.shuffle(out[0], 1);
  out[1] = group.shuffle_up(out[1], 1);
  out[2] = group.shuffle_down(out[2], 1);
  out[3] = group.all(out[3]);
  out[4] = group.any(out[4]);
  out[5] = group.elect();
  out[6] = group.match_all(out[6]);
  out[7] = group.reduce(out[7]);
}

// 6144 keeps a shuffle within runs of 8.
// CHECK-LABEL: .entry {{.*}}eight_lanes
// CHECK: bar.warp.sync %r
// CHECK: shfl.sync.idx.b32 {{.*}}, 1, 6175, %r
// CHECK: shfl.sync.up.b32 {{.*}}, 1, 6144, %r
// CHECK: shfl.sync.down.b32 {{.*}}, 1, 6175, %r
// CHECK: vote.sync.all
// CHECK: vote.sync.any
// CHECK: elect.sync
// CHECK: match.all.sync
// CHECK: redux.sync.add.s32
// CHECK: shfl.sync.bfly.b32 {{.*}}, 1, 6175, %r
// CHECK: vote.sync.ballot
// CHECK: match.any.sync
// CHECK-COUNT-7: shfl.sync.up.b32
// CHECK-NOT: shfl
[[cxo::kernel]] void eight_lanes(unsigned *out) {
  const subwarp<8> group;
  use(group, out);
  out[8] = group.shuffle_xor(out[8], 1);
  out[9] = group.ballot(out[9]);
  out[10] = group.match_any(out[10]);
  out[11] = group.inclusive_scan(out[11]);
  out[12] = group.exclusive_scan(out[12], 0);
}

// CHECK-LABEL: .entry {{.*}}places
// CHECK-DAG: shr.u32 {{.*}}, 3;
// CHECK-DAG: %laneid
// CHECK-DAG: and.b32 {{.*}}, 24;
// CHECK-DAG: shl.b32
// CHECK-DAG: %lanemask_lt
// CHECK-DAG: popc.b32
[[cxo::kernel]] void places(unsigned *out) {
  out[0] = subwarp<8>().index();
  out[1] = subwarp<8>().lanes();
  out[2] = lane_group::active().rank();
}

// CHECK-LABEL: .entry {{.*}}any_lanes
// CHECK: activemask.b32 [[ACTIVE:%r[0-9]+]];
// CHECK: match.any.sync.b32 [[LANES:%r[0-9]+]], {{.*}}, [[ACTIVE]];
// CHECK: bar.warp.sync [[LANES]];
// CHECK: fns.b32
// CHECK-COUNT-3: shfl.sync.idx.b32 {{.*}}, [[LANES]];
// CHECK: vote.sync.all.pred {{.*}}, [[LANES]];
// CHECK: redux.sync.add.s32 {{.*}}, [[LANES]];
[[cxo::kernel]] void any_lanes(unsigned *out, int key) {
  use(lane_group::active().partition(key), out);
}

// CHECK-LABEL: .entry {{.*}}redux
// CHECK: redux.sync.min.s32
// CHECK: redux.sync.max.s32
// CHECK: redux.sync.min.u32
// CHECK: redux.sync.max.u32
// CHECK: redux.sync.and.b32
// CHECK: redux.sync.or.b32
// CHECK: redux.sync.xor.b32
// CHECK-COUNT-5: shfl.sync.bfly.b32
// CHECK-NOT: shfl
[[cxo::kernel]] void redux(int *s, unsigned *u, float *f) {
  const subwarp<32> all;
  *s = all.reduce(all.reduce(*s, minimum()), maximum());
  *u = all.reduce(all.reduce(*u, minimum()), maximum());
  *u = all.reduce(all.reduce(all.reduce(*u, std::bit_and()), std::bit_or()), std::bit_xor());
  *f = all.reduce(*f);
}

// CHECK-LABEL: .entry {{.*}}over_warp
// CHECK: vote.sync.ballot
// CHECK-COUNT-11: shfl.sync.up.b32
// CHECK: redux.sync.add.s32
// CHECK-NOT: bar.sync
[[cxo::kernel]] void over_warp(int *value) {
  *value = warp::reduce(warp::exclusive_scan(warp::inclusive_scan(*value), 0));
}

// CHECK-LABEL: .entry {{.*}}over_block
// CHECK-COUNT-6: {{bar.sync 0|bar.red.popc}}
// CHECK-NOT: {{bar.sync|bar.red}}
[[cxo::kernel]] void over_block(int *value) {
  *value = block::reduce(block::exclusive_scan(block::inclusive_scan(*value), 0));
}
