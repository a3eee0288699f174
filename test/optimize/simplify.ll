; Dead calls go, but a loop never becomes a call of a library that is no longer there to link.
; RUN: %cxo-opt --passes=retarget,simplify --arch=cpu %s \
; RUN:   | FileCheck %s --implicit-check-not=@host_only --implicit-check-not=@strlen

declare void @host_only()

define internal void @maybe(i1 %wanted) {
  br i1 %wanted, label %call, label %done
call:
  call void @host_only()
  br label %done
done:
  ret void
}

; CHECK: define {{.*}} @length(
; CHECK: load i8
define i64 @length(ptr %text) {
entry:
  call void @maybe(i1 false)
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr inbounds i8, ptr %text, i64 %i
  %letter = load i8, ptr %at
  %next = add nuw i64 %i, 1
  %end = icmp eq i8 %letter, 0
  br i1 %end, label %done, label %loop
done:
  ret i64 %i
}
