; RUN: %cxo-opt --passes=legalize-gpu %s > %t.ll
; RUN: FileCheck %s < %t.ll
; RUN: llc -mcpu=sm_90 %t.ll -o /dev/null
; RUN: opt -passes='print<cycles>' -disable-output %t.ll 2>&1 | FileCheck %s --check-prefix=LOOP
target triple = "nvptx64-nvidia-cuda"

; CHECK-LABEL: @bare
; CHECK: [[BASE:%.*]] = freeze ptr null
; CHECK: getelementptr i8, ptr [[BASE]]
define i8 @bare(i1 %c, i64 %i) {
  %slot = alloca i8
  call void @keep(ptr %slot)
  %nowhere = getelementptr i8, ptr null, i64 %i
  %either = select i1 %c, ptr %slot, ptr %nowhere
  %value = load i8, ptr %either
  ret i8 %value
}
declare void @keep(ptr)

; LOOP-LABEL: two_entries
; LOOP-NEXT: entries({{[^ ]+}})
define void @two_entries(i1 %c, i1 %again) {
  br i1 %c, label %top, label %middle
top:
  call void @keep(ptr null)
  br label %middle
middle:
  br i1 %again, label %top, label %done
done:
  ret void
}

; A block in the loop branches to both entries, and both edges keep their values.
; CHECK-LABEL: @both_entries(
; CHECK-DAG: [ 20, %
; CHECK-DAG: [ 40, %
define i32 @both_entries(i1 %c, i1 %side, i1 %again) {
entry:
  br i1 %c, label %first, label %second
first:
  %x = phi i32 [ 1, %entry ], [ 20, %both ], [ 7, %second ]
  br i1 %again, label %both, label %done
second:
  %y = phi i32 [ 3, %entry ], [ 40, %both ]
  br i1 %again, label %first, label %done
both:
  br i1 %side, label %first, label %second
done:
  %result = phi i32 [ %x, %first ], [ %y, %second ]
  ret i32 %result
}
