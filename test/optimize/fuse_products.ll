; RUN: %cxo-opt --passes=fuse-products --arch=sm_90 %s | FileCheck %s --implicit-check-not=contract

; A product that is also used whole is not fused.
; CHECK-LABEL: @shared
; CHECK: %shared = fmul float %a, %b
; CHECK: %sum = fadd float %shared, %a
; CHECK: call float @llvm.fma.f32(float %shared, float %b, float %sum)
define float @shared(float %a, float %b) {
  %shared = fmul contract float %a, %b
  %sum = fadd contract float %shared, %a
  %single = fmul contract float %shared, %b
  %total = fadd contract float %single, %sum
  ret float %total
}

; CHECK-LABEL: @differences
; CHECK: [[C:%.*]] = fneg double %c
; CHECK: [[X:%.*]] = call double @llvm.fma.f64(double %a, double %b, double [[C]])
; CHECK: [[A:%.*]] = fneg double %a
; CHECK: call double @llvm.fma.f64(double [[A]], double %c, double [[X]])
define double @differences(double %a, double %b, double %c) {
  %p = fmul contract double %a, %b
  %x = fsub contract double %p, %c
  %q = fmul contract double %a, %c
  br label %later
later:
  %y = fsub contract double %x, %q
  ret double %y
}

; CHECK-LABEL: @forbidden
; CHECK-NOT: @llvm.fma
; CHECK: ret
define float @forbidden(float %a, float %b) {
  %p = fmul float %a, %b
  %x = fadd contract float %p, %a
  %q = fmul contract float %x, %b
  %y = fadd float %q, %a
  ret float %y
}

; CHECK-LABEL: @in_a_vector
; CHECK: call float @llvm.fma.f32
define float @in_a_vector(<2 x float> %a, float %b) {
  %p = fmul contract <2 x float> %a, %a
  %x = extractelement <2 x float> %p, i32 1
  %y = fadd contract float %x, %b
  ret float %y
}
