; Equal sites share a number, and their texts leave the device code.
; RUN: %cxo-opt --passes=sites %s | FileCheck %s --implicit-check-not=oops

@text = private constant [5 x i8] c"oops\00"

declare void @__cxo_fault(i32, ptr, i64, i64)

; CHECK: call void @__cxo_raise(i32 0, i64 0, i64 0)
; CHECK-NEXT: call void @__cxo_raise(i32 1, i64 %index, i64 9)
; CHECK-NEXT: call void @__cxo_raise(i32 0, i64 0, i64 0)
define void @k(i64 %index) "cxo.entry"="0" {
  call void @__cxo_fault(i32 0, ptr @text, i64 0, i64 0)
  call void @__cxo_fault(i32 1, ptr null, i64 %index, i64 9)
  call void @__cxo_fault(i32 0, ptr @text, i64 0, i64 0)
  ret void
}
