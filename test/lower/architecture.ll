; RUN: %cxo-opt --passes=architecture --arch=sm_90 %s | FileCheck %s --check-prefix=NEW
; RUN: %cxo-opt --passes=architecture --arch=sm_80 %s | FileCheck %s --check-prefix=OLD
; RUN: %cxo-opt --passes=architecture --arch=cpu %s | FileCheck %s --check-prefix=CPU

@from89 = constant [3 x i8] c"89\00"

declare i32 @__cxo_arch()
declare i1 @__cxo_arch_in(ptr)
declare void @__cxo_require(ptr, ptr, i32)

; NEW: define i32 @k(
; NEW-NOT: call
; NEW: ret i32 -90
; OLD: call void @__cxo_require(
; OLD-NEXT: ret i32 80
; CPU: call void @__cxo_require(
; CPU-NEXT: ret i32 0
define i32 @k() "cxo.entry"="0" {
  call void @__cxo_require(ptr null, ptr @from89, i32 78)
  %arch = call i32 @__cxo_arch()
  %new = call i1 @__cxo_arch_in(ptr @from89)
  %negated = sub i32 0, %arch
  %result = select i1 %new, i32 %negated, i32 %arch
  ret i32 %result
}
