; RUN: %cxo-opt --passes=variadics %s | FileCheck %s
target datalayout = "e-i64:64-i128:128-f80:128"

; CHECK-LABEL: define void @sum(i32 %count, ptr %0)
; CHECK: store i32 48,
; CHECK: store i32 176,
; CHECK: store ptr %0,
; CHECK-NOT: call
define void @sum(i32 %count, ...) {
  %list = alloca [24 x i8]
  call void @llvm.va_start.p0(ptr %list)
  call void @llvm.va_end.p0(ptr %list)
  ret void
}

; CHECK-LABEL: define void @caller(
; CHECK: getelementptr i8, ptr [[AREA:%.*]], i64 0
; CHECK-NEXT: store i32 1,
; CHECK-NEXT: getelementptr i8, ptr [[AREA]], i64 16
; CHECK-NEXT: store i128 2,
; CHECK-NEXT: call void @sum(i32 2, ptr [[AREA]])
define void @caller() {
  call void (i32, ...) @sum(i32 2, i32 1, i128 2)
  ret void
}
