; RUN: %cxo-opt --passes=stack-guards %s | FileCheck %s

; CHECK-LABEL: define void @recursive(
; CHECK: call i32 @__cxo_stack_bytes()
; CHECK: call void @__cxo_fault(i32 3,
; CHECK: call void @recursive()
define void @recursive() {
  call void @recursive()
  ret void
}

; CHECK-LABEL: define void @deep(
; CHECK: mul i64 %{{.*}}, 4
; CHECK: call void @__cxo_fault(i32 3,
; CHECK: alloca i32, i64 %count
define void @deep(i64 %count) "cxo.entry"="0" {
  call void @recursive()
  %array = alloca i32, i64 %count
  ret void
}

define void @leaf() {
  ret void
}

; CHECK-LABEL: define void @bounded(
; CHECK-NEXT: call void @leaf()
define void @bounded() {
  call void @leaf()
  ret void
}

define void @shallow() "cxo.entry"="1" {
  call void @bounded()
  ret void
}
