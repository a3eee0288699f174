; RUN: %cxo-opt --passes=atomics %s | FileCheck %s

; CHECK-LABEL: @in_global_memory(
; CHECK-NEXT: asm sideeffect "fence.sc.sys; atom.acq_rel.sys.add.u32 $0, [$1], $2;"{{.*}}, i32 -1)
; CHECK: fadd float
; CHECK: cmpxchg ptr %p, {{.*}} release monotonic
define void @in_global_memory(ptr %p) "cxo.entry"="0" {
  atomicrmw sub ptr %p, i32 1 seq_cst
  atomicrmw fadd ptr %p, float 1.0 release
  ret void
}

; CHECK-LABEL: @on_the_stack(
; CHECK-NEXT: alloca
; CHECK-NEXT: load i32, ptr %own
; CHECK-NEXT: add i32
; CHECK-NEXT: store i32
define void @on_the_stack() {
  %own = alloca i32
  atomicrmw add ptr %own, i32 1 monotonic
  ret void
}

; CHECK-LABEL: @anywhere(
; CHECK-NEXT: call i1 @llvm.nvvm.isspacep.local(ptr %p)
; CHECK: load i32, ptr %p
; CHECK: load atomic i32, ptr %p acquire
; CHECK: phi i32
define i32 @anywhere(ptr %p) {
  %value = load atomic i32, ptr %p acquire, align 4
  ret i32 %value
}
