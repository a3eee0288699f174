; RUN: %cxo-opt --passes=math-calls %s | FileCheck %s

; CHECK: define float @sinf(
; CHECK-NEXT: call float @llvm.sin.f32(
declare float @sinf(float)

; CHECK: define double @erf(
; CHECK-NEXT: call double @__cxo_math.erf(
declare double @erf(double)

; CHECK-LABEL: @f(
; CHECK: fadd double %x, %x
; CHECK: call double @modf(double %{{.*}}, ptr %
define { double, double } @f(double %x) strictfp {
  %sum = call double @llvm.experimental.constrained.fadd.f64(double %x, double %x, metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp
  %parts = call { double, double } @llvm.modf.f64(double %sum) strictfp
  ret { double, double } %parts
}
