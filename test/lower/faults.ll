; The code that builds a message goes with the call that it leads to, unless it prints.
; RUN: %cxo-opt --passes=faults %s | FileCheck %s --implicit-check-not=build_message

; CHECK-DAG: [[THREW:@.*]] = {{.*}} c"threw int: too large\00"
; CHECK-DAG: [[ABORTED:@.*]] = {{.*}} c"called abort\00"
@.str = private constant [12 x i8] c"too large: \00"
@_ZTIi = external constant ptr

declare void @build_message(ptr)
declare void @__cxa_throw(ptr, ptr, ptr) noreturn
declare void @abort() noreturn
declare i32 @putchar(i32)

; CHECK: define void @throws(
; CHECK: bad:
; CHECK-NEXT: call void @__cxo_fault(i32 0, ptr [[THREW]],
; CHECK: good:
; CHECK-NEXT: store i32 1, ptr %out
define void @throws(i1 %fails, ptr %out) "cxo.entry"="0" {
  br i1 %fails, label %bad, label %good
bad:
  call void @build_message(ptr @.str)
  call void @__cxa_throw(ptr null, ptr @_ZTIi, ptr null)
  unreachable
good:
  store i32 1, ptr %out
  ret void
}

; CHECK: define void @prints_first(
; CHECK-NEXT: call i32 @putchar(i32 33)
; CHECK: call void @__cxo_fault(i32 0, ptr [[ABORTED]],
define void @prints_first() "cxo.entry"="1" {
  call i32 @putchar(i32 33)
  call void @abort()
  unreachable
}
