; RUN: %cxo-opt --passes=long-double-type %s | FileCheck %s --implicit-check-not=x86_fp80

; 0x3fff8000000000000000 is 1.
; CHECK: @one = constant { i8, i128 } { i8 7, i128 302222231531620438900736 }
@one = constant { i8, x86_fp80 } { i8 7, x86_fp80 0xK3FFF8000000000000000 }

; CHECK: define i128 @f(i80 [[BITS:%.*]])
; CHECK-NEXT: zext i80 [[BITS]] to i128
define nofpclass(nan) x86_fp80 @f(i80 %bits) {
  %number = bitcast i80 %bits to x86_fp80
  ret x86_fp80 %number
}
