; RUN: %cxo-opt --passes=mismatched-calls %s | FileCheck %s

define <2 x i64> @callee(<2 x i64> %v) {
  ret <2 x i64> %v
}

; CHECK-LABEL: @caller(
; CHECK-NEXT: [[GIVEN:%.*]] = bitcast <16 x i8> %v to <2 x i64>
; CHECK-NEXT: [[RESULT:%.*]] = call <2 x i64> @callee(<2 x i64> [[GIVEN]])
; CHECK-NEXT: bitcast <2 x i64> [[RESULT]] to <4 x i32>
; CHECK-NEXT: call void @cxo.refused()
; CHECK: "cxo.refusal"="this call does not match the definition of 'callee'"
define <4 x i32> @caller(<16 x i8> %v) {
  %result = call <4 x i32> @callee(<16 x i8> %v)
  call void @callee()
  ret <4 x i32> %result
}
