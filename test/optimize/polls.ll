; Only a read that may be part of a spin yields.
; RUN: %cxo-opt --passes=polls --arch=cpu %s | FileCheck %s

; CHECK: define void @k(
; CHECK-NEXT: %once = load atomic
; CHECK: spin:
; CHECK-NEXT: atomicrmw add
; CHECK-NEXT: call void @__cxo_cpu_poll()
; CHECK-NEXT: %seen = load atomic
define void @k(ptr %flag) "cxo.entry"="0" {
  %once = load atomic i32, ptr %flag acquire, align 4
  br label %spin
spin:
  %unread = atomicrmw add ptr %flag, i32 1 monotonic
  %seen = load atomic i32, ptr %flag acquire, align 4
  %same = icmp eq i32 %seen, %once
  br i1 %same, label %spin, label %done
done:
  ret void
}

; Neither a counted loop nor a retried compare-and-swap waits for anyone. A lock does.
; CHECK-LABEL: define void @others(
; CHECK-NOT: poll
; CHECK: lock:
; CHECK-NEXT: call void @__cxo_cpu_poll()
define void @others(ptr %word, ptr %out, i32 %n) "cxo.entry"="1" {
start:
  br label %count
count:
  %i = phi i32 [ 0, %start ], [ %next, %count ]
  %place = atomicrmw add ptr %word, i32 1 monotonic
  store i32 %place, ptr %out
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %count, label %retry
retry:
  %old = phi i32 [ 0, %count ], [ %found, %retry ]
  %new = mul i32 %old, 3
  %swap = cmpxchg ptr %word, i32 %old, i32 %new monotonic monotonic
  %found = extractvalue { i32, i1 } %swap, 0
  %swapped = extractvalue { i32, i1 } %swap, 1
  br i1 %swapped, label %lock, label %retry
lock:
  %try = cmpxchg ptr %word, i32 0, i32 1 acquire monotonic
  %taken = extractvalue { i32, i1 } %try, 1
  br i1 %taken, label %done, label %lock
done:
  ret void
}
