; RUN: %cxo-opt --passes=convergence %s | FileCheck %s

; CHECK: define void @f(ptr %callee) #0
; CHECK-NEXT: call void %callee() #0
; CHECK: attributes #0 = { convergent }
define void @f(ptr %callee) {
  call void %callee()
  ret void
}
