; RUN: %cxo-opt --passes=merge-checks %s | FileCheck %s

declare void @__cxo_fault(i32, ptr, i64, i64) noreturn nomerge
declare void @may_not_return()

; One comparison covers both stores. The cold code asks whether the second would have happened.
; CHECK-LABEL: @neighbours(
; CHECK: [[LIMIT:%.*]] = call i64 @llvm.usub.sat.i64(i64 %size, i64 3)
; CHECK: icmp ult i64 %i, [[LIMIT]]
; CHECK: store i8
; CHECK-NEXT: br i1 %wanted
; CHECK-NOT: br i1
; CHECK: store i16
; CHECK: freeze i1 %wanted
define void @neighbours(ptr %a, i64 %size, i64 %i, i1 %wanted) {
  %first = icmp ult i64 %i, %size
  br i1 %first, label %one, label %fault
one:
  store i8 0, ptr %a
  br i1 %wanted, label %check, label %done
check:
  %j = add i64 %i, 3
  %second = icmp ult i64 %j, %size
  br i1 %second, label %two, label %fault
two:
  store i16 1, ptr %a
  br label %done
done:
  ret void
fault:
  %index = phi i64 [ %i, %0 ], [ %j, %check ]
  call void @__cxo_fault(i32 1, ptr null, i64 %index, i64 %size)
  unreachable
}

; CHECK-LABEL: @apart(
; CHECK: call void @may_not_return()
; CHECK-NEXT: %second = icmp
; CHECK-NEXT: br i1 %second
define void @apart(i64 %size, i64 %i, i64 %j) {
  %first = icmp ult i64 %i, %size
  br i1 %first, label %one, label %fault
one:
  call void @may_not_return()
  %second = icmp ult i64 %j, %size
  br i1 %second, label %done, label %fault
done:
  ret void
fault:
  call void @__cxo_fault(i32 1, ptr null, i64 0, i64 %size)
  unreachable
}

; Another thread may be waiting for the store.
; CHECK-LABEL: @released(
; CHECK: store atomic
; CHECK-NEXT: %second = icmp
define void @released(ptr %lock, i64 %size, i64 %i, i64 %j) {
  %first = icmp ult i64 %i, %size
  br i1 %first, label %one, label %fault
one:
  store atomic i32 0, ptr %lock release, align 4
  %second = icmp ult i64 %j, %size
  br i1 %second, label %done, label %fault
done:
  ret void
fault:
  call void @__cxo_fault(i32 1, ptr null, i64 0, i64 %size)
  unreachable
}
