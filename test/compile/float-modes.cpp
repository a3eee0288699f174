// RUN: %cxo inspect %s --arch sm_90 | FileCheck %s --check-prefixes=CHECK,EXACT
// RUN: %cxo inspect %s --arch sm_90 --no-fmad | FileCheck %s --check-prefixes=APART,EXACT
// RUN: %cxo inspect %s --arch sm_90 --fast-math | FileCheck %s --check-prefix=FAST
// RUN: %cxx -ffp-contract=off -c %s -o %t.o && strings %t.o | FileCheck %s --check-prefix=APART

// CHECK-LABEL: .entry {{.*}}fused
// CHECK: fma.rn.f32
// APART-LABEL: .entry {{.*}}fused
// APART: mul.rn.f32
// APART-NEXT: add.rn.f32
[[cxo::kernel]] void fused(float *out, float a, float b, float c) { *out = a * b + c; }

// EXACT-LABEL: .entry {{.*}}by_pragma
// EXACT: mul.rn.f32
// EXACT-NEXT: add.rn.f32
[[cxo::kernel]] void by_pragma(float *out, float a, float b, float c) {
#pragma clang fp contract(off)
  *out = a * b + c;
}

// EXACT-LABEL: .entry {{.*}}functions
// EXACT-DAG: div.rn.f32
// EXACT-DAG: sqrt.rn.f32
// FAST-LABEL: .entry {{.*}}functions
// FAST-DAG: div.approx.ftz.f32
// FAST-DAG: sqrt.approx.ftz.f32
// FAST-DAG: sin.approx.ftz.f32
[[cxo::kernel]] void functions(float *out, float a, float b) {
  out[0] = a / b;
  out[1] = __builtin_sqrtf(a);
  out[2] = __builtin_sinf(b);
}
