; RUN: %cxo-opt --passes=legalize-gpu %s | FileCheck %s

; CHECK-LABEL: @convert
; CHECK: select i1 {{.*}}, float 1.000000e+00, float 0.000000e+00
; CHECK: select i1 {{.*}}, double -1.000000e+00, double 0.000000e+00
; CHECK: select i1 {{.*}}, float 1.000000e+00, float 0.000000e+00
; CHECK: uitofp i32 %mask to float
define void @convert(i1 %b) {
  %one = uitofp i1 %b to float
  %minus_one = sitofp i1 %b to double
  %bit = zext i1 %b to i32
  %also_one = sitofp i32 %bit to float
  %mask = sext i1 %b to i32
  %large = uitofp i32 %mask to float
  ret void
}
