; RUN: %cxo-opt --passes=long-double %s | FileCheck %s

; CHECK-LABEL: @f(
; CHECK: load i80, ptr %p
; CHECK: call i128 @__cxo_f80_from_i64(i64 %
; CHECK: call i128 @__cxo_f80_add(
; CHECK: call x86_fp80 @sqrtl(
; CHECK: call float @__cxo_f80_to_f32(
define float @f(ptr %p, i32 %n) {
  %a = load x86_fp80, ptr %p
  %b = sitofp i32 %n to x86_fp80
  %sum = fadd x86_fp80 %a, %b
  %root = call x86_fp80 @llvm.sqrt.f80(x86_fp80 %sum)
  %narrow = fptrunc x86_fp80 %root to float
  ret float %narrow
}
