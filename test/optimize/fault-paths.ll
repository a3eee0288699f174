; RUN: %cxo-opt --passes=fault-paths %s | FileCheck %s --implicit-check-not=call

declare void @__cxo_fault_on_gpu(ptr, i32, i64) noreturn

; CHECK: fault:
; CHECK-NEXT: [[SITE:%.*]] = phi i32 [ 1, %one ], [ 2, %two ]
; CHECK-NEXT: [[INDEX:%.*]] = phi i64 [ %i, %one ], [ %j, %two ]
; CHECK-NEXT: call void @__cxo_fault_on_gpu(ptr %stream, i32 [[SITE]], i64 [[INDEX]])
define void @k(ptr %stream, i1 %which, i64 %i, i64 %j) {
  br i1 %which, label %one, label %two
one:
  call void @__cxo_fault_on_gpu(ptr %stream, i32 1, i64 %i)
  unreachable
two:
  call void @__cxo_fault_on_gpu(ptr %stream, i32 2, i64 %j)
  unreachable
}
