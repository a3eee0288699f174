// Hopper's wide atomics, stores to other blocks and GPUs, and tensor maps made in kernels.
// RUN: %cxo inspect %s --arch sm_90a | FileCheck %s --implicit-check-not=__local_depot
#include <cxo/multimem.hpp>
#include <cxo/shared.hpp>
#include <cxo/store_async.hpp>
#include <cxo/tensor_map_storage.hpp>

#include <atomic>

using namespace cxo;
using enum reduction_op;
using enum std::memory_order;

// CHECK-LABEL: .entry {{.*}}sixteen_bytes
// CHECK: ld.acquire.gpu.global.b128
// CHECK: atom.relaxed.gpu.global.exch.b128
// CHECK: atom.acq_rel.gpu.global.cas.b128
// CHECK: st.release.gpu.global.b128
[[cxo::kernel]] void sixteen_bytes(__uint128_t *p) {
  const atomic_ref a(*p);
  __uint128_t old = a.exchange(a.load(acquire), relaxed);
  a.compare_exchange_strong(old, 1, acq_rel);
  a.store(old, release);
}

// CHECK-LABEL: .entry {{.*}}vector_sums
// CHECK: atom.relaxed.gpu.global.add.v2.f32
// CHECK: atom.release.gpu.global.add.v4.f32
// CHECK: atom.relaxed.gpu.global.add.noftz.v2.f16x2
// CHECK: atom.relaxed.gpu.global.add.noftz.v4.bf16x2
// CHECK-COUNT-2: atom.relaxed.gpu.shared.add.f32
[[cxo::kernel]] void vector_sums(vec<float, 2> *a, vec<float, 4> *b, vec<half, 4> *c,
                                 vec<bfloat16, 8> *d) {
  static shared_array<vec<float, 2>, 1> near;
  atomic_ref(*a).fetch_add(a[1], relaxed);
  atomic_ref(*b).fetch_sub(b[1], release);
  atomic_ref(*c).fetch_add(c[1], relaxed);
  atomic_ref(*d).fetch_add(d[1], relaxed);
  atomic_ref(near[0]).fetch_add(a[2], relaxed);
}

// CHECK-LABEL: .entry {{.*}}sent
// CHECK: st.async.shared::cluster.mbarrier::complete_tx::bytes.b32
// CHECK: st.async.shared::cluster.mbarrier::complete_tx::bytes.b64
// CHECK: st.async.shared::cluster.mbarrier::complete_tx::bytes.v2.b64
// CHECK: red.async.relaxed.cluster.shared::cluster.mbarrier::complete_tx::bytes.min.s32
// CHECK: red.async.{{.*}}.xor.b32
// CHECK: red.async.{{.*}}.add.u64
// CHECK: fence.proxy.async::generic.release.sync_restrict::shared::cta.cluster;
// CHECK: fence.proxy.async::generic.acquire.sync_restrict::shared::cluster.cluster;
[[cxo::kernel]] void sent(unsigned rank) {
  static shared_array<vec<int, 4>, 1> quad;
  static shared_array<long, 1> wide;
  static mbarrier_storage<1, scope::cluster> storage;
  const mbarrier_array came(storage, 1);
  cluster::store_async(rank, quad[0][0], 1, came[0]);
  cluster::store_async(rank, wide[0], 1, came[0]);
  cluster::store_async(rank, quad[0], {1, 2, 3, 4}, came[0]);
  cluster::reduce_async<min>(rank, quad[0][0], 1, came[0]);
  cluster::reduce_async<bit_xor>(rank, quad[0][0], 1, came[0]);
  cluster::reduce_async<add>(rank, wide[0], 1, came[0]);
  release_to_async_proxy();
  acquire_for_async_proxy();
}

// CHECK-LABEL: .entry {{.*}}many_gpus
// CHECK: multimem.ld_reduce.acquire.sys.global.min.s32
// CHECK: multimem.red.release.sys.global.or.b32
// CHECK: fence.sc.sys;
// CHECK: multimem.st.release.sys.global.b32
// CHECK: multimem.ld_reduce.relaxed.sys.global.add.v4.f32
// CHECK: multimem.st.relaxed.sys.global.v4.f32
// CHECK: multimem.ld_reduce.relaxed.sys.global.add.acc::f32.v4.bf16x2
// CHECK: multimem.red.relaxed.sys.global.add.v4.bf16x2
// CHECK: multimem.ld_reduce.relaxed.gpu.global.max.f16x2
// CHECK: multimem.st.relaxed.gpu.global.f16x2
// CHECK: multimem.red.relaxed.sys.global.add.f64
// CHECK: fence.proxy.alias;
[[cxo::kernel]] void many_gpus(int *i, vec<float, 4> *f, vec<bfloat16, 8> *b, vec<half, 2> *h,
                               double *d) {
  multimem_ref(i).reduce<bit_or>(multimem_ref(i).load_reduce<min>(acquire), release);
  multimem_ref(i).store(1);
  multimem_ref(f).store(multimem_ref(f).load_reduce<add>(relaxed), relaxed);
  multimem_ref(b).reduce<add>(multimem_ref(b).load_reduce<add>(relaxed), relaxed);
  const multimem_ref<vec<half, 2>, scope::device> halves(h);
  halves.store(halves.load_reduce<max>(relaxed), relaxed);
  multimem_ref(d).reduce<add>(1, relaxed);
  fence_alias_proxy();
}

using tile = box<bfloat16, swizzle::bytes_128, 8, 64>;

// CHECK-LABEL: .entry {{.*}}own_map
// CHECK: tensormap.replace.tile.global_address.global.b1024.b64
// CHECK: tensormap.replace.tile.rank.{{.*}}, 1;
// CHECK: tensormap.replace.tile.elemtype.{{.*}}, 10;
// CHECK: tensormap.replace.tile.swizzle_mode.{{.*}}, 3;
// CHECK: tensormap.replace.tile.fill_mode.{{.*}}, 0;
// CHECK: tensormap.replace.tile.global_dim.{{.*}}], 0, %r
// CHECK: tensormap.replace.tile.global_stride.{{.*}}], 0, %rd
// CHECK: tensormap.replace.tile.box_dim.{{.*}}], 1, %r
// CHECK: fence.proxy.tensormap::generic.release.gpu;
// CHECK-COUNT-2: fence.proxy.tensormap::generic.acquire.gpu [%rd{{[0-9]+}}], 128;
// CHECK-COUNT-2: prefetch.tensormap
[[cxo::kernel]] void own_map(tensor_map_storage<tile> *maps, slice<bfloat16> all, unsigned rows) {
  maps[0].describe(all, {rows, 128});
  tma::prefetch(maps[1].acquire());
  tma::prefetch(maps[0].get());
}
