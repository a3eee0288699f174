// The products of 4-, 6- and 8-bit floats that only sm_120 has.
// RUN: %cxo inspect %s --arch sm_120a | FileCheck %s
#include <cxo/mma.hpp>

using namespace cxo;

// CHECK: mma.sync.aligned.m16n8k32.row.col.kind::f8f6f4.f32.e2m1.e3m2.f32
[[cxo::kernel]] void dense(mma::accumulator<float> *c, mma::a_fragment<float4_e2m1, 16, 32> a,
                           mma::b_fragment<float6_e3m2, 32> b) {
  mma::multiply_add(*c, a, b);
}

// CHECK: mma.sp::ordered_metadata.sync.aligned.m16n8k64.row.col.kind::f8f6f4.f16.e2m3.e4m3.f16
[[cxo::kernel]] void sparse(mma::accumulator<half> *c, mma::sparse_fragment<float6_e2m3, 16, 64> a,
                            mma::b_fragment<float8_e4m3, 64> b) {
  mma::multiply_add(*c, a, b);
}

// CHECK: mma.sync.aligned.m16n8k32.row.col.kind::mxf8f6f4.block_scale.scale_vec::1X.f32.e4m3.e2m1.f32.ue8m0
// CHECK: mma.sync.aligned.m16n8k64.row.col.kind::mxf4.block_scale.scale_vec::2X.f32.e2m1.e2m1.f32.ue8m0
// CHECK: mma.sync.aligned.m16n8k64.row.col.kind::mxf4nvf4.block_scale.scale_vec::4X.f32.e2m1.e2m1.f32.ue4m3
// CHECK: mma.sp::ordered_metadata.sync.aligned.m16n8k64.row.col.kind::mxf8f6f4.block_scale.scale_vec::1X
// CHECK: mma.sp::ordered_metadata.sync.aligned.m16n8k128.row.col.kind::mxf4nvf4.block_scale.scale_vec::4X
[[cxo::kernel]] void scaled(mma::accumulator<float> *c, std::uint32_t bytes) {
  const auto product = [&]<class Scale, unsigned Count>(auto a, auto b) {
    mma::multiply_add(*c, a, mma::a_scales<Scale, Count>{bytes}, b,
                      mma::b_scales<Scale, Count>{bytes});
  };
  using mma::a_fragment, mma::b_fragment, mma::sparse_fragment, mma::float4;
  product.operator()<float8_e8m0, 1>(a_fragment<float8_e4m3, 16, 32>(),
                                     b_fragment<float4_e2m1, 32>());
  product.operator()<float8_e8m0, 2>(a_fragment<float4, 16, 64>(), b_fragment<float4, 64>());
  product.operator()<float8_e4m3, 4>(a_fragment<float4, 16, 64>(), b_fragment<float4, 64>());
  product.operator()<float8_e8m0, 1>(sparse_fragment<float6_e3m2, 16, 64>(),
                                     b_fragment<float8_e5m2, 64>());
  product.operator()<float8_e4m3, 4>(sparse_fragment<float4, 16, 128>(), b_fragment<float4, 128>());
}
