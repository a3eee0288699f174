// Each operation on numbers is one instruction.
// RUN: %cxo inspect %s --arch sm_90 | FileCheck %s --implicit-check-not=__local_depot
#include <cxo/cxo.hpp>
#include <cxo/fp.hpp>
#include <cxo/integer.hpp>

using namespace cxo;
using std::int32_t, std::int64_t, std::uint32_t, std::uint64_t;
using half2 = vec<half, 2>;
using brain2 = vec<bfloat16, 2>;

// Each step takes the result of the one before, which fixes their order.

// CHECK-LABEL: .entry {{.*}}rounded
// CHECK: add.rz.ftz.sat.f32
// CHECK: add.rm.f32
// CHECK: mul.rp.f32
// CHECK: fma.rn.sat.f32
// CHECK: div.rz.ftz.f32
// CHECK: sqrt.rm.f32
// CHECK: rcp.rp.ftz.f32
// CHECK: min.NaN.f32
// CHECK: max.ftz.xorsign.abs.f32
// CHECK: {{abs.f32|and.b32 .*, 2147483647}}
// CHECK: add.rp.f64
// CHECK: mul.rz.f64
// CHECK: fma.rm.f64
// CHECK: div.rp.f64
// CHECK: sqrt.rz.f64
// CHECK: rcp.rn.f64
// CHECK: min.f64
[[cxo::kernel]] void rounded(double *out, float x, double y) {
  float f = fp::add<fp::toward_zero | fp::flush | fp::unit>(x, x);
  f = fp::fma<fp::unit>(fp::mul<fp::up>(fp::sub<fp::down>(f, x), x), x, x);
  f = fp::sqrt<fp::down>(fp::div<fp::toward_zero | fp::flush>(f, x));
  f = fp::min<fp::propagate_nan>(fp::reciprocal<fp::up | fp::flush>(f), x);
  double d = fp::abs(fp::max<fp::flush | fp::xor_sign>(f, x));
  d = fp::fma<fp::down>(fp::mul<fp::toward_zero>(fp::add<fp::up>(d, y), y), y, y);
  *out = fp::min(fp::reciprocal(fp::sqrt<fp::toward_zero>(fp::div<fp::up>(d, y))), y);
}

// CHECK-LABEL: .entry {{.*}}approximate
// CHECK: sin.approx.f32
// CHECK: cos.approx.ftz.f32
// CHECK: ex2.approx.f32
// CHECK: lg2.approx.f32
// CHECK: tanh.approx.f32
// CHECK: rcp.approx.f32
// CHECK: sqrt.approx.f32
// CHECK: rsqrt.approx.f32
// CHECK: div.approx.f32
// CHECK: rcp.approx.ftz.f64
// CHECK: rsqrt.approx.f64
// CHECK: ex2.approx.f16x2
// CHECK: tanh.approx.f16x2
// CHECK: ex2.approx.ftz.bf16
[[cxo::kernel]] void approximate(double *out, half2 *h, bfloat16 *b, float x) {
  namespace a = fp::approx;
  const float f = a::tanh(a::log2(a::exp2(a::cos<fp::flush>(a::sin(x)))));
  *out = a::rsqrt(a::reciprocal(double{a::div(a::rsqrt(a::sqrt(a::reciprocal(f))), x)}));
  *h = a::tanh(a::exp2(*h));
  *b = a::exp2(*b);
}

// CHECK-LABEL: .entry {{.*}}sixteen_bits
// CHECK: add.rn.f16 {{.*}}
// CHECK: sub.rn.f16 {{.*}}
// CHECK: mul.rn.f16 {{.*}}
// CHECK: div.rn.f32
// CHECK: add.rn.bf16 {{.*}}
// CHECK: add.rn.f16x2
// CHECK: fma.rn.ftz.relu.f16x2
// CHECK: max.NaN.f16x2
// CHECK: abs.f16x2
// CHECK: mul.rn.bf16x2
// CHECK: fma.rn.relu.bf16x2
// CHECK: min.xorsign.abs.bf16x2
[[cxo::kernel]] void sixteen_bits(half *h, bfloat16 *b, half2 *hh, brain2 *bb) {
  *h = (h[0] + h[1] - h[2]) * h[3] / h[4];
  *b += b[1];
  *hh = fp::abs(fp::max<fp::propagate_nan>(
      fp::fma<fp::flush | fp::relu>(hh[0] + hh[1], hh[2], hh[3]), hh[4]));
  *bb = fp::min<fp::xor_sign>(fp::fma<fp::relu>(bb[0] * bb[1], bb[2], bb[3]), bb[4]);
}

// CHECK-LABEL: .entry {{.*}}conversions
// CHECK-DAG: cvt.rn.f16.f32
// CHECK-DAG: cvt.f32.f16
// CHECK-DAG: cvt.rn.bf16.f32
// CHECK-DAG: cvt.rn.tf32.f32
// CHECK-DAG: cvt.rna.satfinite.tf32.f32
// CHECK-DAG: cvt.rz.relu.bf16.f32
// CHECK-DAG: cvt.rn.satfinite.e4m3x2.f32
// CHECK-DAG: cvt.rn.f16x2.e4m3x2
// CHECK-DAG: cvt.rmi.s32.f32
// CHECK-DAG: cvt.rp.f32.s64
// CHECK-DAG: cvt.rz.f32.f64
[[cxo::kernel]] void conversions(float *out, float x, int64_t n, double d) {
  out[0] = half(x);
  out[1] = bfloat16(x);
  out[2] = tfloat32(x);
  out[3] = fp::convert<tfloat32, fp::nearest_away | fp::finite>(x);
  out[4] = fp::convert<bfloat16, fp::toward_zero | fp::relu>(x);
  out[5] = float8_e4m3(x);
  out[6] = static_cast<float>(fp::convert<int32_t, fp::down>(x));
  out[7] = fp::convert<float, fp::up>(n);
  out[8] = fp::convert<float, fp::toward_zero>(d);
}

// The first element goes in the low half, which PTX lists last.
// CHECK-LABEL: .entry {{.*}}pairs
// CHECK: ld.global{{.*}}.v2.b32 {[[FIRST:%r[0-9]+]], [[SECOND:%r[0-9]+]]}
// CHECK: cvt.rn.f16x2.f32 {{.*}}, [[SECOND]], [[FIRST]];
// CHECK: cvt.rn.satfinite.e5m2x2.f16x2
// CHECK: cvt.rn.relu.f16x2.e5m2x2
// CHECK: cvt.rn.relu.satfinite.e4m3x2.f32
// CHECK: cvt.rn.f16x2.e4m3x2
// CHECK: cvt.rn.bf16x2.f32
[[cxo::kernel]] void pairs(const vec<float, 2> *in, brain2 *out) {
  const half2 h = fp::convert<half, fp::relu>(fp::convert<float8_e5m2>(fp::convert<half>(*in)));
  const auto bytes = fp::convert<float8_e4m3, fp::relu>(fp::convert<float>(h));
  *out = fp::convert<bfloat16>(fp::convert<float>(bytes));
}

// CHECK-LABEL: .entry {{.*}}integers
// CHECK: prmt.b32 {{.*}}
// CHECK: prmt.b32.f4e
// CHECK: prmt.b32.b4e
// CHECK: prmt.b32.rc8
// CHECK: prmt.b32.ecl
// CHECK: prmt.b32.ecr
// CHECK: prmt.b32.rc16
// CHECK: dp4a.u32.u32
// CHECK: dp2a.lo.u32.s32
// CHECK: dp2a.hi.s32.u32
// CHECK: mul.hi.u32
// CHECK: shf.l.wrap.b32
// CHECK: shf.r.wrap.b32
// CHECK: brev.b32
// CHECK: mul.hi.s64
// CHECK: brev.b64
// CHECK: fns.b32
[[cxo::kernel]] void integers(unsigned *out, uint32_t x, int32_t s) {
  using enum permute_mode;
  uint32_t v = permute_bytes<forward_extract>(permute_bytes(*out, x, x), x, x);
  v = permute_bytes<replicate_8>(permute_bytes<backward_extract>(v, x, x), x, x);
  v = permute_bytes<clamp_right>(permute_bytes<clamp_left>(v, x, x), x, x);
  v = dot2_high(dot2_low(dot4(permute_bytes<replicate_16>(v, x, x), x), s), x);
  v = reverse_bits(funnel_shift_right(funnel_shift_left(multiply_high(v, x), x, x), x, x));
  *out = nth_set_bit(reverse_bits<uint64_t>(multiply_high<int64_t>(v, s)), x);
}

// CHECK-LABEL: .entry {{.*}}vectors
// CHECK: ld.global{{.*}}.{{v4.b32|v2.b64}}
// CHECK: st.global.{{v4.b32|v2.b64}}
[[cxo::kernel]] void vectors(slice<const float> in, slice<float> out) {
  as_vectors<4>(out)[thread::rank()] = as_vectors<4>(in)[thread::rank()] * 2.0F;
}

// CHECK-LABEL: .entry {{.*}}cache_hints
// CHECK: prefetch.global.L2
// CHECK: ld.global.ca.b8
// CHECK: st.global.wb.b8
// CHECK: ld.global.cg.v2.b32
// CHECK: st.global.cg.v2.b32
// CHECK: ld.global.cs.b32
// CHECK: st.global.cs.b32
// CHECK: ld.global.nc.v4.b32
[[cxo::kernel]] void cache_hints(char *c, double *d, int *i, vec<float, 4> *v) {
  prefetch(c);
  store<cache::all>(c[1], load<cache::all>(*c));
  store<cache::l2_only>(d[1], load<cache::l2_only>(*d));
  store<cache::streaming>(i[1], load<cache::streaming>(*i));
  v[1] = load<cache::read_only>(*v);
}
