; RUN: not %cxo-opt --passes=unroll-hints %s 2>&1 | FileCheck %s

declare void @__cxo_unroll(i32)

; CHECK: error: an unroll count must be a constant
define void @k(i1 %again, i32 %n) "cxo.entry"="0" {
  br label %loop
loop:
  call void @__cxo_unroll(i32 %n)
  br i1 %again, label %loop, label %done
done:
  ret void
}
