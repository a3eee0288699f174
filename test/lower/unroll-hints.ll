; RUN: sed 's/TIMES/4/' %s | %cxo-opt --passes=unroll-hints | FileCheck %s
; RUN: sed 's/TIMES/1/' %s | %cxo-opt --passes=unroll-hints | FileCheck %s --check-prefix=NEVER

declare void @__cxo_unroll(i32)

; CHECK: loop:
; CHECK-NEXT: br i1 %again, label %loop, label %done, !llvm.loop
; CHECK: !"llvm.loop.unroll.count", i32 4
; NEVER: !"llvm.loop.unroll.disable"
define void @k(i1 %again) "cxo.entry"="0" {
  br label %loop
loop:
  call void @__cxo_unroll(i32 TIMES)
  br i1 %again, label %loop, label %done
done:
  ret void
}
