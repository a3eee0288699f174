; RUN: %cxo-opt --passes=hidden-values %s | FileCheck %s

declare ptr @__cxo_context()
declare ptr @__cxo_errno()

; CHECK: define ptr @asks(ptr %context)
; CHECK-NEXT: ret ptr %context
define ptr @asks() {
  %context.0 = call ptr @__cxo_context()
  ret ptr %context.0
}

; CHECK: define void @does_not()
define void @does_not() {
  ret void
}

; CHECK: define void @k(ptr %callee, ptr %context, i64 %launch_tag)
; CHECK-NEXT: [[ERRNO:%.*]] = alloca i32
; CHECK-NEXT: store i32 0, ptr [[ERRNO]]
; CHECK-NEXT: store ptr @asks, ptr [[ERRNO]]
; CHECK-NEXT: call ptr %callee(ptr %context)
; CHECK-NEXT: call void @does_not()
define void @k(ptr %callee) "cxo.entry"="0" {
  %errno = call ptr @__cxo_errno()
  store ptr @asks, ptr %errno
  call ptr %callee()
  call void @does_not()
  ret void
}
