// The copy engine reads a tensor map where the launch put it, not a local copy.
// RUN: %cxo inspect %s --arch sm_90 | FileCheck %s --implicit-check-not=__local_depot
#include <cxo/copy_async.hpp>
#include <cxo/shared.hpp>
#include <cxo/tma.hpp>

using namespace cxo;
using enum reduction_op;

using line = box<float, swizzle::none, 32>;
using plane = box<half, swizzle::bytes_128, 8, 64>;
using space = box<int, swizzle::none, 2, 2, 2, 2, 4>;

// Coordinates go innermost first.
// CHECK-LABEL: .entry {{.*}}boxes
// CHECK: .param .align 64 .b8 {{.*}}param_0[192]
// CHECK-DAG: .shared .align 1024 .b8 {{.*}}[1024];
// CHECK-DAG: cvta.param
// CHECK-DAG: ld.param.b32 [[ROW:%r[0-9]+]], [{{.*}}param_3];
// CHECK: prefetch.tensormap
// CHECK: cp.async.bulk.prefetch.tensor.2d.L2.global.tile [%rd{{[0-9]+}}, {%r{{[0-9]+}}, [[ROW]]}];
// CHECK: cp.async.bulk.tensor.1d.shared::cluster.global.tile.mbarrier::complete_tx::bytes [
// CHECK: cp.async.bulk.tensor.2d.{{.*}}::bytes.multicast::cluster {{.*}}, %rs
// CHECK: cp.async.bulk.tensor.5d.global.shared::cta.tile.bulk_group
// CHECK: cp.reduce.async.bulk.tensor.5d.global.shared::cta.xor.tile.bulk_group
// CHECK: cp.async.bulk.commit_group;
// CHECK: cp.async.bulk.wait_group.read 1;
// CHECK: cp.async.bulk.wait_group 0;
[[cxo::kernel]] void boxes(tensor_map<const line> one, tensor_map<const plane> two,
                           tensor_map<space> five, int row) {
  static shared_array<line, 1> a;
  static shared_array<plane, 1> b;
  static shared_array<space, 1> c;
  static mbarrier_storage<1, scope::cluster> storage;
  const mbarrier_array barriers(storage, 1);
  tma::prefetch(two);
  tma::prefetch(two, {row, 64});
  tma::load(a[0], one, {0}, barriers[0]);
  tma::load_multicast(b[0], two, {row, 0}, barriers[0], 3);
  tma::store(five, {1, 2, 3, 4, 0}, c[0]);
  tma::reduce<bit_xor>(five, {1, 2, 3, 4, 0}, c[0]);
  tma::commit();
  tma::wait_read<1>();
  tma::wait();
}

struct maps {
  int row;
  tensor_map<const line> first, second;
};

// CHECK-LABEL: .entry {{.*}}in_struct
// CHECK: prefetch.tensormap
[[cxo::kernel]] void in_struct(maps both) {
  const auto copy = both.second;
  tma::prefetch(copy);
}

// CHECK-LABEL: .entry {{.*}}runs
// CHECK: cp.async.bulk.prefetch.L2.global
// CHECK: cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [
// CHECK: cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster
// CHECK: cp.async.bulk.global.shared::cta.bulk_group
// CHECK: cp.reduce.async.bulk.global.shared::cta.bulk_group.add.noftz.f16
// CHECK: cp.reduce.async.bulk.global.shared::cta.bulk_group.min.f16
// CHECK: cp.async.bulk.shared::cluster.shared::cta.mbarrier::complete_tx::bytes
[[cxo::kernel]] void runs(slice<half> far) {
  static shared_array<half, 64> near, other;
  static mbarrier_storage<1, scope::cluster> storage;
  const mbarrier_array barriers(storage, 1);
  tma::prefetch(far);
  tma::load(near.elements(), far, barriers[0]);
  tma::load_multicast(near.elements(), far, barriers[0], 3);
  tma::store(far, near.elements());
  tma::reduce<add>(far, near.elements());
  tma::reduce<min>(far, near.elements());
  tma::send(1, other.elements(), near.elements(), barriers[0]);
}

// CHECK-LABEL: .entry {{.*}}policies
// CHECK: createpolicy.fractional.L2::evict_first.b64 [[ONCE:%rd[0-9]+]],
// CHECK: cp.async.bulk.prefetch.tensor.1d.L2.global.tile.L2::cache_hint {{.*}}], [[ONCE]];
// CHECK: cp.async.bulk.tensor.1d.{{.*}}::bytes.L2::cache_hint {{.*}}], [[ONCE]];
// CHECK: cp.async.bulk.tensor.1d.{{.*}}::cluster.L2::cache_hint {{.*}}], %rs{{[0-9]+}}, [[ONCE]];
// CHECK: cp.async.bulk.tensor.1d.global.shared::cta.tile.bulk_group.L2::cache_hint {{.*}}], [[ONCE]];
// CHECK: cp.reduce.async.bulk.tensor.1d.{{.*}}.add.tile.bulk_group.L2::cache_hint {{.*}}], [[ONCE]];
// CHECK: cp.async.bulk.prefetch.L2.global.L2::cache_hint {{.*}}, [[ONCE]];
// CHECK: cp.async.bulk.shared::cluster.{{.*}}::bytes.L2::cache_hint {{.*}}], [[ONCE]];
// CHECK: cp.async.bulk.shared::cluster.{{.*}}::cluster.L2::cache_hint {{.*}}, %rs{{[0-9]+}}, [[ONCE]];
// CHECK: cp.async.bulk.global.shared::cta.bulk_group.L2::cache_hint {{.*}}, [[ONCE]];
// CHECK: cp.reduce.async.bulk.global.shared::cta.bulk_group.L2::cache_hint.add.f32 {{.*}}, [[ONCE]];
// CHECK: createpolicy.fractional.L2::evict_last.b64
// CHECK: ld.global.nc.L2::cache_hint.b32
// CHECK: createpolicy.fractional.L2::evict_normal.b64
// CHECK: st.global.wb.L2::cache_hint.b32
// CHECK: createpolicy.fractional.L2::evict_unchanged.b64 [[SAME:%rd[0-9]+]],
// CHECK: cp.async.ca.shared.global.L2::cache_hint {{.*}}], 4, [[SAME]];
// CHECK: cp.async.ca.shared.global.L2::cache_hint {{.*}}], 4, %r{{[0-9]+}}, [[ONCE]];
[[cxo::kernel]] void policies(tensor_map<line> map, slice<float> far) {
  static shared_array<line, 1> a;
  static shared_array<float, 32> near;
  static mbarrier_storage<1, scope::cluster> storage;
  const mbarrier_array barriers(storage, 1);
  const cache_policy once = cache_policy::evict_first();
  tma::prefetch(map, {0}, once);
  tma::load(a[0], map, {0}, barriers[0], once);
  tma::load_multicast(a[0], map, {0}, barriers[0], 3, once);
  tma::store(map, {0}, a[0], once);
  tma::reduce<add>(map, {0}, a[0], once);
  tma::prefetch(far, once);
  tma::load(near.elements(), far, barriers[0], once);
  tma::load_multicast(near.elements(), far, barriers[0], 3, once);
  tma::store(far, near.elements(), once);
  tma::reduce<add>(far, near.elements(), once);
  const float value = load<cache::read_only>(far[0], cache_policy::evict_last(0.5F));
  store<cache::all>(far[1], value, cache_policy::evict_normal());
  copy_async(near[0], far[0], cache_policy::evict_unchanged());
  copy_async(near[1], far.data(), 2, once);
}

// CHECK-LABEL: .entry {{.*}}pixels
// CHECK: ld.param.b32 [[DY:%r[0-9]+]], [{{.*}}param_1];
// CHECK: cvt.u16.u32 [[SHORT:%rs[0-9]+]], [[DY]];
// CHECK: cp.async.bulk.prefetch.tensor.4d.L2.global.im2col [{{.*}}], {%rs{{[0-9]+}}, [[SHORT]]};
// CHECK: cp.async.bulk.tensor.4d.shared::cluster.global.im2col.mbarrier::complete_tx::bytes [
// CHECK: cp.async.bulk.tensor.4d.{{.*}}.im2col.{{.*}}.multicast::cluster.L2::cache_hint {{.*}}}, %rs{{[0-9]+}}, %rd
// CHECK: cp.async.bulk.tensor.4d.global.shared::cta.im2col_no_offs.bulk_group
// CHECK: cp.reduce.async.bulk.tensor.4d.global.shared::cta.max.im2col_no_offs.bulk_group
[[cxo::kernel]] void pixels(im2col_map<plane, 4> map, unsigned dy) {
  static shared_array<plane, 1> a;
  static mbarrier_storage<1, scope::cluster> storage;
  const mbarrier_array barriers(storage, 1);
  tma::prefetch(map, {0, -1, -1, 0}, {dy, 2});
  tma::load(a[0], map, {0, -1, -1, 0}, {dy, 2}, barriers[0]);
  tma::load_multicast(a[0], map, {0, -1, -1, 0}, {dy, 2}, barriers[0], 3,
                      cache_policy::evict_last());
  tma::store(map, {0, 1, 2, 0}, a[0]);
  tma::reduce<max>(map, {0, 1, 2, 0}, a[0]);
}

// CHECK-LABEL: .entry {{.*}}layouts
// CHECK-DAG: and.b32 {{.*}}, 112;
// CHECK-DAG: xor.b32
// CHECK-DAG: st.shared.b16 {{.*}}+1024]
[[cxo::kernel]] void layouts(unsigned *offset, half *value) {
  static shared_array<box<half, swizzle::bytes_128, 16, 64>, 1> two;
  *offset = xor_swizzle<3, 4, 3>(*offset);
  two[0].rows<8>(1)(0, 0) = *value;
  block::sync();
  *value = two[0].data()[*offset];
}
