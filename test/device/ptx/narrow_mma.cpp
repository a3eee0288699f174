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
