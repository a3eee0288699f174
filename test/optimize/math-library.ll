; RUN: %cxo-opt --passes=retarget,math-library %s | FileCheck %s
; RUN: %cxo-opt --passes=retarget,math-library --arch=cpu %s | FileCheck %s --check-prefix=CPU

declare float @__cxo_math.erff(float)

; CHECK: call float @__nv_sinf(
; CHECK: call float @__nv_fmodf(
; CHECK: call float @llvm.sqrt.f32(
; CHECK: call float @__nv_erff(
; CHECK: define internal {{.*}}float @__nv_
; CPU: call float @llvm.sin.f32(
; CPU: call float @erff(
define float @f(float %x) {
  %a = call float @llvm.sin.f32(float %x)
  %b = frem float %a, %x
  %c = call float @llvm.sqrt.f32(float %b)
  %d = call float @__cxo_math.erff(float %c)
  ret float %d
}
