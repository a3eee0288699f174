; RUN: %cxo-opt --passes=x86-residue %s | FileCheck %s

; CHECK-LABEL: @steering(
; CHECK-NEXT: call void asm sideeffect "", "~{memory}"()
; CHECK-NEXT: fence seq_cst
; CHECK-NEXT: ret i32 %x
define i32 @steering(i32 %x, ptr %p) {
  call void @llvm.prefetch.p0(ptr %p, i32 0, i32 3, i32 1)
  call void asm sideeffect "# a comment", "~{memory},~{flags}"()
  call void asm sideeffect "rep; nop", ""()
  call void @llvm.x86.sse2.mfence()
  %y = call i32 asm "", "=r,0"(i32 %x)
  ret i32 %y
}

; CHECK-LABEL: @minimum(
; CHECK-NEXT: [[LESS:%.*]] = fcmp olt <4 x float> %a, %b
; CHECK-NEXT: select <4 x i1> [[LESS]], <4 x float> %a, <4 x float> %b
define <4 x float> @minimum(<4 x float> %a, <4 x float> %b) {
  %least = call <4 x float> asm "minps $1, $0", "=x,x,0"(<4 x float> %b, <4 x float> %a)
  ret <4 x float> %least
}

; CHECK-LABEL: @intrinsic(
; CHECK-NEXT: call <4 x i32> @__cxo_x86_sse2_pmadd_wd(<8 x i16> %a, <8 x i16> %a)
define <4 x i32> @intrinsic(<8 x i16> %a) {
  %sums = call <4 x i32> @llvm.x86.sse2.pmadd.wd(<8 x i16> %a, <8 x i16> %a)
  ret <4 x i32> %sums
}

; CHECK-LABEL: @annotated(
; CHECK-NEXT: %x = load i32, ptr %p
; CHECK-NEXT: ret i32 %x
define i32 @annotated(ptr %p) {
  call void @llvm.var.annotation.p0.p0(ptr %p, ptr null, ptr null, i32 1, ptr null)
  %field = call ptr @llvm.ptr.annotation.p0.p0(ptr %p, ptr null, ptr null, i32 1, ptr null)
  %x = load i32, ptr %field
  %y = call i32 @llvm.annotation.i32.p0(i32 %x, ptr null, ptr null, i32 1)
  ret i32 %y
}
