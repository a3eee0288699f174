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
