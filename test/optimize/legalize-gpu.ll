; RUN: %cxo-opt --passes=legalize-gpu %s | FileCheck %s

; CHECK-DAG: @cxo_cyclic_1 = dso_local constant ptr @odd
; CHECK-DAG: @odd = internal constant ptr @"cxo_cyclic_1$forward"
@even = internal constant ptr @odd
@odd = internal constant ptr @even

; CHECK: [[FROZEN:%.*]] = freeze <32 x i32> %wide
; CHECK-NEXT: store <32 x i32> [[FROZEN]]
; CHECK: store <4 x i32> %narrow
define void @f(ptr %from, ptr %to) {
  %wide = load <32 x i32>, ptr %from
  store <32 x i32> %wide, ptr %to
  %narrow = load <4 x i32>, ptr %from
  store <4 x i32> %narrow, ptr %to
  ret void
}
