// Tensor cores up to Hopper's. Fragments stay in registers.
// RUN: %cxo inspect %s --arch sm_90a | FileCheck %s --implicit-check-not=__local_depot
// RUN: %cxo inspect %s --arch sm_90a --device-opt 0 | grep setmaxnreg
#include <cxo/mma.hpp>
#include <cxo/shared.hpp>
#include <cxo/wgmma.hpp>

using namespace cxo;
using mma::product;
using s8 = std::int8_t;
using u8 = std::uint8_t;

template <class T> CXO_INLINE T &as(void *memory) { return *static_cast<T *>(memory); }

template <class C, class A, class B, unsigned M, unsigned K, product Product = product::plain>
CXO_INLINE void dense(void *m) {
  mma::multiply_add<Product>(as<mma::accumulator<C, M>>(m), as<mma::a_fragment<A, M, K>>(m),
                             as<mma::b_fragment<B, K>>(m));
}

template <class C, class A, class B, unsigned K, unsigned Selector>
CXO_INLINE void sparse(void *m) {
  mma::multiply_add<product::plain, Selector>(as<mma::accumulator<C>>(m),
                                              as<mma::sparse_fragment<A, 16, K>>(m),
                                              as<mma::b_fragment<B, K>>(m));
}

// CHECK-LABEL: .entry {{.*}}products
// CHECK: mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32
// CHECK: mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16
// CHECK: mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32
// CHECK: mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32
// CHECK: mma.sync.aligned.m16n8k32.row.col.f32.e4m3.e5m2.f32
// CHECK: mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64
// CHECK: mma.sync.aligned.m16n8k32.row.col.satfinite.s32.s8.u8.s32
// CHECK: mma.sync.aligned.m8n8k32.row.col.s32.u4.s4.s32
// CHECK: mma.sync.aligned.m16n8k256.row.col.s32.b1.b1.s32.and.popc
// CHECK: mma.sync.aligned.m8n8k128.row.col.s32.b1.b1.s32.xor.popc
// CHECK: mma.sp::ordered_metadata.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {{.*}}, 3;
// CHECK: mma.sp::ordered_metadata.sync.aligned.m16n8k64.row.col.s32.u8.s8.s32 {{.*}}, 0;
[[cxo::kernel]] void products(void *m) {
  dense<float, half, half, 16, 16>(m);
  dense<half, half, half, 16, 8>(m);
  dense<float, bfloat16, bfloat16, 16, 16>(m);
  dense<float, tfloat32, tfloat32, 16, 8>(m);
  dense<float, float8_e4m3, float8_e5m2, 16, 32>(m);
  dense<double, double, double, 8, 4>(m);
  dense<int, s8, u8, 16, 32, product::saturating>(m);
  dense<int, mma::uint4, mma::int4, 8, 32>(m);
  dense<int, mma::bit, mma::bit, 16, 256>(m);
  dense<int, mma::bit, mma::bit, 8, 128, product::exclusive_or>(m);
  sparse<float, half, half, 16, 3>(m);
  sparse<int, u8, s8, 64, 0>(m);
}

// CHECK-LABEL: .entry {{.*}}moves
// CHECK: ldmatrix.sync.aligned.m8n8.x1.shared.b16
// CHECK: movmatrix.sync.aligned.m8n8.trans.b16
// CHECK: stmatrix.sync.aligned.m8n8.x1.trans.shared.b16
// CHECK: ldmatrix.sync.aligned.m8n8.x4.shared.b16
// CHECK: ldmatrix.sync.aligned.m8n8.x2.trans.shared.b16
// CHECK: mma.sync
// CHECK-COUNT-2: cvt.rn.f16x2.f32
// CHECK: stmatrix.sync.aligned.m8n8.x2.shared.b16
// CHECK-COUNT-4: st.global
[[cxo::kernel]] void moves(float *out) {
  static shared_array<box<half, swizzle::bytes_32, 16, 16>, 1> tile;
  const auto at = [](unsigned r, unsigned c) -> half & { return tile[0](r, c); };
  std::uint32_t one[1];
  mma::load_matrices(one, tile.data());
  one[0] = mma::transpose_matrix(one[0]);
  mma::store_matrices<mma::column_major>(tile.data(), one);

  mma::a_fragment<half, 16, 16> a;
  mma::b_fragment<half, 16> b;
  mma::load<mma::row_major>(a, at);
  mma::load<mma::row_major>(b, at);
  auto c = mma::accumulator<float>::from([&](unsigned r, unsigned n) { return out[r * 8 + n]; });
  mma::multiply_add(c, a, b);
  mma::store<mma::row_major>(mma::convert<half>(c), at);
  c.for_each([&](unsigned r, unsigned n, float value) { out[r * 8 + n] = value; });
}

// Nothing may touch the accumulator from the fence to the wait.
// CHECK-LABEL: .entry {{.*}}warpgroups
// CHECK: setmaxnreg.dec.sync.aligned.u32 40;
// CHECK: setmaxnreg.inc.sync.aligned.u32 232;
// CHECK: wgmma.fence.sync.aligned;
// CHECK: wgmma.mma_async.sync.aligned.m64n64k16.f32.bf16.bf16 {{.*}}}, %rd{{[0-9]+}}, %rd{{[0-9]+}}, %p{{[0-9]+}}, 1, 1, 0, 1;
// CHECK: wgmma.mma_async.sync.aligned.m64n64k16.f32.bf16.bf16 {{.*}}}, {{.*}}}, %rd{{[0-9]+}}, %p{{[0-9]+}}, -1, 1, 0;
// CHECK: wgmma.commit_group.sync.aligned;
// CHECK-NOT: st.global
// CHECK: wgmma.wait_group.sync.aligned 0;
// CHECK: st.global
[[cxo::kernel, cxo::launch_bounds(384, 1)]] void warpgroups(void *m) {
  static shared_array<box<bfloat16, swizzle::bytes_128, 64, 64>, 1> tile;
  warpgroup::decrease_registers<40>();
  warpgroup::increase_registers<232>();
  wgmma::accumulator<float, 64> c;
  auto a = as<wgmma::a_fragment<bfloat16>>(m);
  wgmma::fence(c, a);
  wgmma::multiply_add(c, k_major<64>(tile[0], 0, 16), mn_major<64>(tile[0], 16, 0));
  wgmma::multiply_add<product::negated>(c, a, k_major<64>(tile[0], 0, 0));
  wgmma::commit();
  wgmma::wait(c, a);
  as<decltype(c)>(m) = c;
}

// CHECK-LABEL: .entry {{.*}}widest
// CHECK-NOT: __local_depot
// CHECK: wgmma.mma_async.sync.aligned.m64n256k16
[[cxo::kernel]] void widest(float *out) {
  static shared_array<box<half, swizzle::bytes_32, 256, 16>, 1> tile;
  wgmma::accumulator<float, 256> c;
  wgmma::fence(c);
  wgmma::multiply_add(c, k_major<64>(tile[0], 0, 0), k_major<256>(tile[0], 0, 0));
  wgmma::commit();
  wgmma::wait(c);
  c.piece<8>(31).for_each([&](unsigned r, unsigned n, float value) { out[r * 8 + n] = value; });
}

// CHECK-LABEL: .entry {{.*}}sparse_and_bits
// CHECK: wgmma.mma_async.sp.sync.aligned.m64n8k32.f32.f16.f16 {{.*}}}, {{.*}}}, %rd{{[0-9]+}}, %r{{[0-9]+}}, 1, %p{{[0-9]+}}, 1, 1, 0;
// CHECK: wgmma.mma_async.sp.sync.aligned.m64n8k32.f32.f16.f16 {{.*}}}, %rd{{[0-9]+}}, %rd{{[0-9]+}}, %r{{[0-9]+}}, 0, %p{{[0-9]+}}, 1, 1, 1, 0;
// CHECK: wgmma.mma_async.sync.aligned.m64n8k256.s32.b1.b1.and.popc {{.*}}}, %rd{{[0-9]+}}, %rd{{[0-9]+}}, %p{{[0-9]+}};
[[cxo::kernel]] void sparse_and_bits(wgmma::accumulator<float, 8> *sums,
                                     wgmma::accumulator<int, 8> *counts,
                                     wgmma::sparse_fragment<half> a) {
  static shared_array<box<half, swizzle::bytes_128, 64, 64>, 1> tile;
  static shared_array<box<mma::packed<mma::bit>, swizzle::bytes_32, 64, 32>, 1> bits;
  auto c = *sums;
  auto d = *counts;
  wgmma::fence(c, d, a);
  wgmma::multiply_add<product::plain, 1>(c, a, k_major<8, 32>(tile[0], 0, 0));
  wgmma::multiply_add_sparse(c, mn_major<64>(tile[0], 0, 0), a.metadata,
                             k_major<8, 32>(tile[0], 0, 32));
  wgmma::multiply_add(d, k_major<64>(bits[0], 0, 0), k_major<8>(bits[0], 0, 0));
  wgmma::commit();
  wgmma::wait(c, d, a);
  *sums = c;
  *counts = d;
}

// Bit 62 says that it is swizzled by 128 bytes, and 64 in the high half is the stride.
// CHECK-LABEL: .entry {{.*}}own_operand
// CHECK: or.b64 {{.*}}, 4611686293305294848;
[[cxo::kernel]] void own_operand(std::uint64_t *out, unsigned bytes) {
  static shared_array<half, 4096> plain;
  const shared_operand<half, major_dimension::k, 64> a(plain.data(), swizzle::bytes_128, 16, 1024);
  *out = a.advanced(bytes).descriptor();
}
