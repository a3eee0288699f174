; RUN: %cxo-opt --passes=memory-calls %s | FileCheck %s

; CHECK: define ptr @memmove(ptr %0, ptr %1, i64 %2)
; CHECK-NEXT: call void @llvm.memmove.p0.p0.i64(ptr align 1 %0, ptr align 1 %1, i64 %2, i1 false)
; CHECK-NEXT: ret ptr %0
declare ptr @memmove(ptr, ptr, i64)

; CHECK: define ptr @memset(
; CHECK: call void @llvm.memset
declare ptr @memset(ptr, i32, i64)

; CHECK: define ptr @memcpy(
; CHECK-NEXT: ret ptr null
define ptr @memcpy(ptr %users, ptr %own, i64 %version) {
  ret ptr null
}
