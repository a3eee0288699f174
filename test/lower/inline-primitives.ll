; RUN: %cxo-opt --passes=inline-primitives %s | FileCheck %s

declare void @__cxo_uses(i32)

define internal void @wrapper(i32 %flags) alwaysinline {
  %slot = alloca i32
  store i32 %flags, ptr %slot
  %again = load i32, ptr %slot
  call void @__cxo_uses(i32 %again)
  ret void
}

; CHECK: define void @k(
; CHECK-NEXT: call void @__cxo_uses(i32 4)
define void @k() {
  call void @wrapper(i32 4)
  ret void
}
