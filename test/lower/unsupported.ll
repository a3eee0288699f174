; Moving a __float128 is fine, and computing with one is marked.
; RUN: %cxo-opt --passes=unsupported %s | FileCheck %s

; CHECK: %x = load fp128
; CHECK-NEXT: call fp128 @cxo.refused()
; CHECK-NEXT: store fp128
; CHECK-NEXT: atomicrmw add ptr %p, i64 1
; CHECK: "cxo.refusal"="arithmetic on '__float128' cannot run in a kernel"
define void @f(ptr %p) {
  %x = load fp128, ptr %p
  %y = fmul fp128 %x, %x
  store fp128 %y, ptr %p
  atomicrmw add ptr %p, i64 1 monotonic
  ret void
}
