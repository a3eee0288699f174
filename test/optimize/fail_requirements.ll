; RUN: not %cxo-opt --passes=requirements --arch=sm_80 %s 2>&1 | FileCheck %s
; RUN: %cxo-opt --passes=requirements --arch=cpu %s \
; RUN:   | FileCheck %s --check-prefix=CPU --implicit-check-not=@needs

@feature = constant [6 x i8] c"wgmma\00"
@archs = constant [4 x i8] c"90a\00"

declare void @__cxo_require(ptr, ptr, i32)

; CHECK: error: wgmma needs sm_90a, but the kernel is compiled for sm_80
define void @needs() "cxo.entry"="0" {
  call void @__cxo_require(ptr @feature, ptr @archs, i32 80)
  ret void
}

; CPU: define void @portable(
define void @portable() "cxo.entry"="1" {
  ret void
}
