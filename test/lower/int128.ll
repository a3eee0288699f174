; RUN: %cxo-opt --passes=int128 %s | FileCheck %s

; CHECK-LABEL: @f(
; CHECK-NEXT: call i128 @__fixunssfti(float %x)
; CHECK-NEXT: call i128 @__modti3(
; CHECK-NEXT: udiv i128 %{{.*}}, 8
; CHECK-NEXT: call double @__floattidf(
define double @f(float %x, i128 %n) {
  %whole = fptoui float %x to i128
  %rest = srem i128 %whole, %n
  %shifted = udiv i128 %rest, 8
  %result = sitofp i128 %shifted to double
  ret double %result
}

; CHECK-LABEL: @odd_width(
; CHECK-NEXT: sext i77 %a to i128
; CHECK: call i128 @__divti3(
; CHECK-NEXT: trunc i128 %{{.*}} to i77
define i77 @odd_width(i77 %a, i77 %b) {
  %quotient = sdiv i77 %a, %b
  ret i77 %quotient
}
