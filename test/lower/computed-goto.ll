; RUN: %cxo-opt --passes=computed-goto %s | FileCheck %s --implicit-check-not=blockaddress

; CHECK: @labels = constant [2 x ptr] [ptr inttoptr (i64 1 to ptr), ptr inttoptr (i64 2 to ptr)]
@labels = constant [2 x ptr] [ptr blockaddress(@jumps, %a), ptr blockaddress(@jumps, %b)]

; CHECK: switch i64
; CHECK-NEXT: i64 1, label %a
; CHECK-NEXT: i64 2, label %b
; CHECK-NEXT: ]
define i32 @jumps(ptr %target) {
  indirectbr ptr %target, [label %a, label %b, label %a]
a:
  ret i32 1
b:
  ret i32 2
}

; CHECK: ret ptr inttoptr (i64 3 to ptr)
define ptr @never_jumps() {
  br label %here
here:
  ret ptr blockaddress(@never_jumps, %here)
}
