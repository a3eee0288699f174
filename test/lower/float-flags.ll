; RUN: sed 's/OPTIONS//' %s | %cxo-opt --passes=float-flags | FileCheck %s
; RUN: sed 's/OPTIONS/\\22fmad\\22: false/' %s | %cxo-opt --passes=float-flags \
; RUN:   | FileCheck %s --check-prefix=APART --implicit-check-not=contract
; RUN: sed 's/OPTIONS/\\22fast_math\\22: true/' %s | %cxo-opt --passes=float-flags \
; RUN:   | FileCheck %s --check-prefix=FAST

; CHECK: fdiv contract float
; CHECK: call contract float @llvm.fmuladd
; APART: [[PRODUCT:%.*]] = fmul float %x, %x
; APART-NEXT: fadd float [[PRODUCT]], %q
; FAST: fdiv arcp contract afn float
define float @users(float %x) {
  %q = fdiv float 1.0, %x
  %r = call float @llvm.fmuladd.f32(float %x, float %x, float %q)
  ret float %r
}

; CHECK: %exact = fmul float
; FAST: %exact = fmul float
define float @librarys(float %x) "cxo.device-library" "cxo.unfused" {
  %exact = fmul float %x, %x
  ret float %exact
}

!cxo.options = !{!0}
!0 = !{!"{OPTIONS}"}
