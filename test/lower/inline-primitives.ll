; RUN: sed 's/UNCHECKED/false/' %s | %cxo-opt --passes=inline-primitives | FileCheck %s
; RUN: sed 's/UNCHECKED/true/' %s | %cxo-opt --passes=inline-primitives \
; RUN:   | FileCheck %s --check-prefix=LOOSE --implicit-check-not='__cxo_fault(i32 1'

declare void @__cxo_uses(i32)
declare void @__cxo_fault(i32, ptr, i64, i64)

define internal void @wrapper(i32 %flags) alwaysinline {
  %slot = alloca i32
  store i32 %flags, ptr %slot
  %again = load i32, ptr %slot
  call void @__cxo_uses(i32 %again)
  ret void
}

; CHECK: define void @k(
; CHECK-NEXT: call void @__cxo_uses(i32 4)
; CHECK: call void @__cxo_fault(i32 1,
; LOOSE: call void @__cxo_fault(i32 0,
define void @k(i1 %outside) {
  call void @wrapper(i32 4)
  br i1 %outside, label %bounds, label %other
bounds:
  call void @__cxo_fault(i32 1, ptr null, i64 0, i64 0)
  unreachable
other:
  call void @__cxo_fault(i32 0, ptr null, i64 0, i64 0)
  unreachable
}

!cxo.options = !{!0}
!0 = !{!"{\22unchecked\22: UNCHECKED}"}
