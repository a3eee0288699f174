; Operands are renumbered with the outputs first, and their list disappears.
; RUN: %cxo-opt --passes=inline-ptx %s | FileCheck %s

@text = constant [24 x i8] c"add.s32 %1, %0, %%tid$;\00"
@constraints = constant [5 x i8] c"r,=r\00"

declare void @__cxo_ptx(ptr, ptr, i32, ptr)

; CHECK: define i32 @f(
; CHECK-NEXT: [[SUM:%.*]] = call i32 asm "add.s32 ${0}, ${1}, %tid$$;", "=&r,r"(i32 %x)
; CHECK-NEXT: ret i32 [[SUM]]
define i32 @f(i32 %x) {
  %in = alloca i32
  %out = alloca i32
  %list = alloca [2 x ptr]
  store i32 %x, ptr %in
  store ptr %in, ptr %list
  %second = getelementptr ptr, ptr %list, i64 1
  store ptr %out, ptr %second
  call void @__cxo_ptx(ptr @text, ptr @constraints, i32 0, ptr %list)
  %sum = load i32, ptr %out
  ret i32 %sum
}
