; The driver prints what it can, and the device library the rest.
; RUN: %cxo-opt --passes=printf %s | FileCheck %s

@size = private constant [4 x i8] c"%zu\00"
@part = private constant [5 x i8] c"%.2s\00"
; CHECK: @format = {{.*}} c"%llu\00"

declare i32 @printf(ptr, ...)

; CHECK: store i64 %n,
; CHECK-NEXT: call i32 @__cxo_printf(ptr @format, ptr %
; CHECK-NEXT: @__printf_chk(i32 0, ptr @part, ptr %text)
; CHECK-NEXT: [[LENGTH:%.*]] = call {{.*}} @__printf_chk(i32 0, ptr @size, i64 %n)
; CHECK-NEXT: ret i32 [[LENGTH]]
define i32 @f(i64 %n, ptr %text) {
  call i32 (ptr, ...) @printf(ptr @size, i64 %n)
  call i32 (ptr, ...) @printf(ptr @part, ptr %text)
  %length = call i32 (ptr, ...) @printf(ptr @size, i64 %n)
  ret i32 %length
}
