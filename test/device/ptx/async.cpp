// Asynchronous copies, mbarriers and clusters.
// RUN: %cxo inspect %s --arch sm_90 | FileCheck %s --implicit-check-not=__local_depot
#include <cxo/copy_async.hpp>
#include <cxo/group.hpp>
#include <cxo/shared.hpp>
#include <cxo/vec.hpp>

using namespace cxo;

// CHECK-LABEL: .entry {{.*}}copies
// CHECK: cp.async.ca.shared.global [%r{{[0-9]+}}], [%rd{{[0-9]+}}], 4;
// CHECK: cp.async.cg.shared.global {{.*}}, 16;
// CHECK: cp.async.ca.shared.global {{.*}}, 8, %r
// CHECK: cp.async.commit_group;
// CHECK: cp.async.wait_group 2;
// CHECK: cp.async.wait_all;
// CHECK: cp.async.mbarrier.arrive.shared.b64
// CHECK: cp.async.mbarrier.arrive.noinc.shared.b64
[[cxo::kernel]] void copies(const vec<int, 4> *quads, const double *reals) {
  static shared_array<vec<int, 4>, 2> near;
  static shared_array<double, 1> real;
  static mbarrier_storage<> storage;
  const mbarrier_array barriers(storage, 1);
  copy_async(near[0][0], quads[0][0]);
  copy_async(near[1], quads[1]);
  copy_async(real[0], reals, 3);
  commit_copies();
  wait_copy_groups<2>();
  wait_copies();
  track_copies(barriers[0]);
  arrive_after_copies(barriers[0]);
}

// CHECK-LABEL: .entry {{.*}}life_cycle
// CHECK-COUNT-2: mbarrier.init.shared.b64
// CHECK: fence.proxy.async.shared::cta;
// CHECK-COUNT-2: barrier.sync 0;
// CHECK-COUNT-2: mbarrier.inval.shared.b64
[[cxo::kernel]] void life_cycle() {
  static mbarrier_storage<2> storage;
  const mbarrier_array barriers(storage, 32);
}

// CHECK-LABEL: .entry {{.*}}in_block
// CHECK: mbarrier.arrive.shared.b64 [[TOKEN:%rd[0-9]+]], [%r{{[0-9]+}}];
// CHECK: mbarrier.arrive.shared.b64 {{.*}}], %r
// CHECK: mbarrier.arrive_drop.shared.b64
// CHECK: mbarrier.expect_tx.shared.b64
// CHECK: mbarrier.arrive.expect_tx.shared.b64
// CHECK: mbarrier.complete_tx.shared.b64
// CHECK: mbarrier.test_wait.shared.b64 {{.*}}, [[TOKEN]];
// CHECK: mbarrier.test_wait.parity.shared.b64
// CHECK: mbarrier.try_wait.shared.b64 {{.*}}, [[TOKEN]];
// CHECK: mbarrier.try_wait.parity.shared.b64
// CHECK: mbarrier.arrive.shared.b64 [[OWN:%rd[0-9]+]],
// CHECK: mbarrier.try_wait.shared.b64 {{.*}}, [[OWN]];
[[cxo::kernel]] void in_block(bool *out) {
  static mbarrier_storage<> storage;
  const mbarrier_array barriers(storage, 32);
  const mbarrier barrier = barriers[0];
  const mbarrier_token token = barrier.arrive();
  barrier.arrive(2);
  barrier.arrive_and_drop();
  barrier.expect(16);
  barrier.arrive_and_expect(16);
  barrier.complete(32);
  out[0] = barrier.try_wait(token);
  out[1] = barrier.try_wait_phase(1);
  barrier.wait(token);
  barrier.wait_phase(1);
  barrier.arrive_and_wait();
}

// CHECK-LABEL: .entry {{.*}}in_cluster
// CHECK: mbarrier.init
// CHECK: barrier.cluster.wait;
// CHECK: mbarrier.arrive.release.cluster.shared.b64
// CHECK: mapa.shared::cluster.u32 [[REMOTE:%r[0-9]+]],
// CHECK: mbarrier.arrive.release.cluster.shared::cluster.b64 _, [[[REMOTE]]];
// CHECK: mbarrier.arrive.expect_tx.shared::cluster.b64 _, [[[REMOTE]]], %r
// CHECK: mbarrier.try_wait.parity.acquire.cluster.shared.b64
// CHECK: barrier.cluster.wait;
// CHECK: mbarrier.inval
[[cxo::kernel]] void in_cluster() {
  static mbarrier_storage<1, scope::cluster> storage;
  const mbarrier_array barriers(storage, 32);
  barriers[0].arrive();
  barriers[0].arrive_at(1);
  barriers[0].arrive_and_expect_at<scope::block>(1, 16);
  barriers[0].wait_phase(0);
}

// CHECK-LABEL: .entry {{.*}}declared_cluster
// CHECK: .reqnctapercluster 2, 2, 1
// CHECK: st.global.b32 [{{.*}}], 4;
[[cxo::kernel, cxo::cluster_dims(2, 2)]] void declared_cluster(unsigned *out) {
  *out = cluster::size();
}

// CHECK-LABEL: .entry {{.*}}cluster_registers
// CHECK-DAG: %cluster_nctaid.z
// CHECK-DAG: %clusterid.z
// CHECK-DAG: %nclusterid.z
// CHECK-DAG: %cluster_ctaid.z
// CHECK-DAG: %cluster_nctarank
// CHECK-DAG: %cluster_ctarank
[[cxo::kernel]] void cluster_registers(dim3 *out) {
  out[0] = cluster::dim();
  out[1] = cluster::id();
  out[2] = cluster::grid_dim();
  out[3] = cluster::block_id();
  out[4] = {cluster::size(), cluster::block_rank()};
}

// CHECK-LABEL: .entry {{.*}}cluster_memory
// CHECK: barrier.cluster.arrive;
// CHECK: barrier.cluster.wait;
// CHECK: mapa.u64 [[THERE:%rd[0-9]+]],
// CHECK: st.b32 [[[THERE]]+4],
// CHECK: barrier.cluster.arrive.relaxed;
// CHECK: barrier.cluster.wait;
[[cxo::kernel]] void cluster_memory() {
  static shared_array<int, 2> near;
  cluster_group().sync();
  cluster::map_shared(near.elements(), 1)[1] = 5;
  cluster::arrive_relaxed();
  cluster::wait();
}
