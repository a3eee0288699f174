// Blackwell's features, which ptxas assembles and no test runs.
// RUN: %cxo inspect %s --arch sm_100a | FileCheck %s --implicit-check-not=__local_depot
#include <cxo/fp.hpp>
#include <cxo/launch_control.hpp>
#include <cxo/tcgen05.hpp>

using namespace cxo;
using namespace cxo::tcgen05;

using tile = box<half, swizzle::bytes_128, 128, 64>;
static shared_array<tile, 1> halves;

// CHECK-LABEL: .entry {{.*}}tensor_memory
// CHECK: tcgen05.fence::before_thread_sync;
// CHECK: barrier.sync 0;
// CHECK: tcgen05.fence::after_thread_sync;
// CHECK: tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32 [%r{{[0-9]+}}], 64;
// CHECK: tcgen05.relinquish_alloc_permit.cta_group::1.sync.aligned;
// CHECK: tcgen05.ld.sync.aligned.32x32b.x4.b32
// CHECK: tcgen05.wait::ld.sync.aligned;
// CHECK: tcgen05.st.sync.aligned.16x64b.x4.unpack::16b.b32
// CHECK: tcgen05.st.sync.aligned.16x128b.x2.b32
// CHECK: tcgen05.st.sync.aligned.16x32bx2.x4.b32 [%r{{[0-9]+}}], 8, {
// CHECK: tcgen05.wait::st.sync.aligned;
// CHECK: tcgen05.ld.sync.aligned.16x256b.x1.pack::16b.b32
// CHECK: tcgen05.cp.cta_group::1.128x256b [
// CHECK: tcgen05.cp.cta_group::1.128x128b.b8x16.b4x16_p64
// CHECK: tcgen05.cp.cta_group::1.4x256b
// CHECK: tcgen05.cp.cta_group::1.64x128b.warpx2::02_13.b8x16.b6x16_p32
// CHECK: tcgen05.cp.cta_group::1.64x128b.warpx2::01_23
// CHECK: tcgen05.cp.cta_group::1.32x128b.warpx4
// CHECK: tcgen05.shift.cta_group::1.down
// CHECK: tcgen05.dealloc.cta_group::1.sync.aligned.b32 %r{{[0-9]+}}, 64;
[[cxo::kernel]] void tensor_memory() {
  const allocation<64> memory;
  const address cell = memory.at(0, 8);
  float values[4];
  tcgen05::load(values, cell);
  wait_loads(values);
  tcgen05::store<access{shape::lanes_16x64, true}>(cell, values);
  tcgen05::store<access{shape::lanes_16x128}>(cell.offset(16, 0), values);
  tcgen05::store<access{.step = shape::lanes_16x32_twice, .split = 8}>(cell, values);
  wait_stores();
  tcgen05::load<access{shape::lanes_16x256, true}>(values, cell);
  const auto source = k_major<128>(halves[0], 0, 0);
  copy<copy_shape::lanes_128x256>(cell, source);
  copy<copy_shape::lanes_128x128, unpack::bits_4>(cell, source);
  copy<copy_shape::lanes_4x256>(cell, source);
  copy<copy_shape::lanes_64x128_warps_02_13, unpack::bits_6>(cell, source);
  copy<copy_shape::lanes_64x128_warps_01_23>(cell, source);
  copy<copy_shape::lanes_32x128_all_warps>(cell, source);
  shift_down(cell);
}

// The instruction descriptor 0x8100010 says M = 128, N = 64, and sums in f32.
// CHECK-LABEL: .entry {{.*}}products
// CHECK: mov.b32 [[PLAIN:%r[0-9]+]], 135266320;
// CHECK: tcgen05.mma.cta_group::1.kind::f16.collector::a::discard [%r{{[0-9]+}}], %rd{{[0-9]+}}, %rd{{[0-9]+}}, [[PLAIN]], %p
// CHECK: tcgen05.mma.cta_group::1.kind::f16.ashift.collector::a::lastuse [%r{{[0-9]+}}], [%r
// CHECK: tcgen05.mma.ws.cta_group::1.kind::f16.collector::b2::fill
// CHECK: tcgen05.mma.sp.cta_group::1.kind::f16
// CHECK: tcgen05.mma.ws.sp.cta_group::1.kind::f16
// CHECK: tcgen05.mma.cta_group::1.kind::tf32
// CHECK: tcgen05.mma.cta_group::1.kind::f8f6f4
// CHECK: tcgen05.mma.cta_group::1.kind::i8
// CHECK: tcgen05.commit.cta_group::1.mbarrier::arrive::one.shared::cluster.b64
[[cxo::kernel]] void products(address at) {
  static mbarrier_storage<> storage;
  const mbarrier_array done(storage, 1);
  const matrix<float, 128, 64> c = {at};
  const auto a = k_major<128>(halves[0], 0, 0);
  const auto b = k_major<64>(halves[0], 0, 16);
  const auto deep = k_major<64, 32>(halves[0], 0, 32);
  multiply_add(c, a, b);
  multiply_add<product_options{.operand = reuse::last_use, .shift_a = true}>(
      c, matrix<half, 128, 16>{at}, b, false);
  multiply_add<product_options{.operand = reuse::fill, .buffer = 2, .weight_stationary = true}>(
      c, a, b, true, 5);
  multiply_add_sparse(c, a, at, deep);
  multiply_add_sparse<product_options{.weight_stationary = true}>(c, a, at, deep);

  const auto other = [&]<class C, class T>(matrix<C, 64, 64> sums, T) {
    const auto operand =
        k_major<64>(dynamic_shared<box<T, swizzle::bytes_32, 64, 32 / sizeof(T)>>()[0], 0, 0);
    multiply_add(sums, operand, operand);
  };
  other(matrix<float, 64, 64>{at}, tfloat32());
  other(matrix<half, 64, 64>{at}, float8_e4m3());
  other(matrix<int, 64, 64>{at}, std::int8_t());
  commit(done[0]);
}

// CHECK-LABEL: .entry {{.*}}pair_of_blocks
// CHECK: tcgen05.alloc.cta_group::2
// CHECK-NOT: relinquish
// CHECK: cp.async.bulk.tensor.2d.{{.*}}.multicast::cluster.cta_group::2
// CHECK: tcgen05.mma.cta_group::2.kind::f16
// CHECK: tcgen05.commit.cta_group::2.{{.*}}.multicast::cluster.b64
// CHECK: tcgen05.dealloc.cta_group::2
[[cxo::kernel, cxo::cluster_dims(2)]] void pair_of_blocks(tensor_map<const tile> map) {
  static mbarrier_storage<1, scope::cluster> storage;
  const mbarrier_array done(storage, 1);
  const allocation<256, 2> memory(false);
  load_for_pair(halves[0], map, {0, 0}, done[0], 3);
  const auto operand = k_major<128>(halves[0], 0, 0);
  multiply_add<product_options{.blocks = 2}>(matrix<float, 256, 256>{memory.at(0, 0)}, operand,
                                             operand);
  commit_multicast<2>(done[0], 3);
}

// CHECK-LABEL: .entry {{.*}}launch_control
// CHECK: clusterlaunchcontrol.try_cancel.async.shared::cta.mbarrier::complete_tx::bytes.b128
// CHECK: clusterlaunchcontrol.try_cancel.{{.*}}.multicast::cluster::all.b128
// CHECK: clusterlaunchcontrol.query_cancel.is_canceled.pred.b128
// CHECK: get_first_ctaid::x.b32.b128
// CHECK: get_first_ctaid::y.b32.b128
// CHECK: get_first_ctaid::z.b32.b128
[[cxo::kernel]] void launch_control(dim3 *out) {
  static shared_array<cluster::cancellation, 1> answer;
  static mbarrier_storage<1, scope::cluster> storage;
  const mbarrier_array done(storage, 1);
  cluster::try_cancel(answer[0], done[0]);
  cluster::try_cancel_multicast(answer[0], done[0]);
  if (answer[0])
    *out = answer[0].first_block();
}

// The descriptors are 0x08901400, 0x48900480 (`a` from byte 2) and 0x08100484.
// CHECK-LABEL: .entry {{.*}}block_scaled
// CHECK: mov.b32 [[MX8:%r[0-9]+]], 143660032;
// CHECK: tcgen05.mma.cta_group::1.kind::mxf8f6f4.block_scale.block32.collector::a::discard {{.*}}, [[MX8]], [
// CHECK: mov.b32 [[MX4:%r[0-9]+]], 1217397888;
// CHECK: tcgen05.mma.cta_group::1.kind::mxf4.block_scale.block32.collector::a::fill {{.*}}, [[MX4]], [
// CHECK: mov.b32 [[NV4:%r[0-9]+]], 135267460;
// CHECK: tcgen05.mma.sp.cta_group::1.kind::mxf4nvf4.block_scale.block16.{{.*}}], [[NV4]], [
[[cxo::kernel]] void block_scaled(address at) {
  static shared_array<box<float4_e2m1, swizzle::bytes_32, 64, 32>, 1> bytes;
  static shared_array<box<mma::packed<mma::float4>, swizzle::bytes_64, 128, 64>, 1> nibbles;
  const matrix<float, 128, 64> c = {at};
  const auto a = k_major<128>(nibbles[0], 0, 0);
  const scales<float8_e8m0, 1> one = {at};
  const scales<float8_e4m3, 4> four = {at};
  multiply_add(c, matrix<float8_e4m3, 128, 32>{at}, one, k_major<64>(bytes[0], 0, 0), one);
  multiply_add<product_options{.operand = reuse::fill}>(c, a, scales<float8_e8m0, 2>{at, 2},
                                                        k_major<64>(nibbles[0], 0, 0),
                                                        scales<float8_e8m0, 2>{at});
  multiply_add_sparse(c, a, at, four, k_major<64, 64>(nibbles[0], 0, 0), four);
}

// CHECK-LABEL: .entry {{.*}}pairs_of_floats
// CHECK-COUNT-2: add.rz.ftz.f32x2
// CHECK-COUNT-2: mul.rn.f32x2
// CHECK-COUNT-2: fma.rp.f32x2
// CHECK-COUNT-4: add.rn.sat.f32 %
[[cxo::kernel]] void pairs_of_floats(vec<float, 4> *v) {
  v[0] = fp::add<fp::toward_zero | fp::flush>(v[1], v[2]);
  v[3] = fp::mul(v[4], v[5]);
  v[6] = fp::fma<fp::up>(v[7], v[8], v[9]);
  v[10] = fp::add<fp::unit>(v[11], v[12]);
}

// CHECK-LABEL: .entry {{.*}}handing_over
// CHECK: tcgen05.fence::before_thread_sync;
// CHECK: tcgen05.fence::after_thread_sync;
[[cxo::kernel]] void handing_over() {
  fence_before_sync();
  fence_after_sync();
}

// The column comes first, and run 1 starts 512 bytes in.
// CHECK-LABEL: .entry {{.*}}any_rows
// CHECK-DAG: ld.param.b32 [[COLUMN:%r[0-9]+]], [{{.*}}param_1];
// CHECK-DAG: add.s{{32|64}} {{.*}}, 512;
// CHECK: cp.async.bulk.tensor.2d.shared::cta.global.tile::gather4.mbarrier::complete_tx::bytes [%r{{[0-9]+}}], [%rd{{[0-9]+}}, {[[COLUMN]], %r{{[0-9]+}}, %r{{[0-9]+}}, %r{{[0-9]+}}, %r{{[0-9]+}}}], [
// CHECK: cp.async.bulk.tensor.2d.global.shared::cta.tile::scatter4.bulk_group.L2::cache_hint [%rd{{[0-9]+}}, {[[COLUMN]],
[[cxo::kernel]] void any_rows(tensor_map<box<half, swizzle::bytes_128, 1, 64>> map, int column) {
  static mbarrier_storage<> storage;
  const mbarrier_array came(storage, 1);
  tma::gather(halves[0], 1, map, {7, 3, 90, 4}, column, came[0]);
  tma::scatter(map, {1, 2, 3, 5}, column, halves[0], 2, cache_policy::evict_first());
}
