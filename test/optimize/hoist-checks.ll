; RUN: %cxo-opt --passes=hoist-checks %s | FileCheck %s

declare void @__cxo_fault(i32, ptr, i64, i64) noreturn
declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
declare void @llvm.nvvm.barrier.cta.sync.aligned.all(i32)

; The product may overflow, and only the fallback keeps the check.
; CHECK-LABEL: @strides(
; CHECK: @llvm.umul.with.overflow.i64
; CHECK: loop.checked:
; CHECK: br i1 {{.*}}, label %fault
; CHECK: {{^}}loop:
; CHECK-NOT: br
; CHECK: store i8
define void @strides(ptr %a, i64 %size, i64 %n, i64 %stride) "cxo.entry"="0" {
entry:
  br label %loop
loop:
  %k = phi i64 [ 0, %entry ], [ %next, %body ]
  %i = mul i64 %k, %stride
  %within = icmp ult i64 %i, %size
  br i1 %within, label %body, label %fault
body:
  %at = getelementptr i8, ptr %a, i64 %i
  store i8 0, ptr %at
  %next = add i64 %k, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
fault:
  call void @__cxo_fault(i32 1, ptr null, i64 %i, i64 %size)
  unreachable
done:
  ret void
}

; All threads must choose the same copy, so the test takes the block's size for the thread's place.
; CHECK-LABEL: @waits(
; CHECK: [[THREADS:%.*]] = call i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
; CHECK-NOT: %x
; CHECK: loop.checked:
define void @waits(ptr %a, i32 %size, i32 %n) "cxo.entry"="1" {
entry:
  %x = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  br label %loop
loop:
  %k = phi i32 [ 0, %entry ], [ %next, %body ]
  %i = add i32 %k, %x
  %within = icmp ult i32 %i, %size
  br i1 %within, label %body, label %fault
body:
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %next = add i32 %k, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %done
fault:
  call void @__cxo_fault(i32 1, ptr null, i64 0, i64 0)
  unreachable
done:
  ret void
}

; Outside an entry point, an argument may differ between threads.
; CHECK-LABEL: @helper(
; CHECK-NOT: .checked
; CHECK: ret void
define void @helper(i32 %size, i32 %n) {
entry:
  br label %loop
loop:
  %k = phi i32 [ 0, %entry ], [ %next, %body ]
  %within = icmp ult i32 %k, %size
  br i1 %within, label %body, label %fault
body:
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %next = add i32 %k, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %done
fault:
  call void @__cxo_fault(i32 1, ptr null, i64 0, i64 0)
  unreachable
done:
  ret void
}
