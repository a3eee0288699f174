; RUN: %cxo-opt --passes=internalize %s | FileCheck %s

; CHECK: @WARP_SZ.cxo = internal constant
@WARP_SZ = weak_odr constant i32 32 "cxo.name"="WARP_SZ"
; CHECK: @cxo_variable_0 = global
@cxo_variable_0 = global i32 0 "cxo.mirror"="0"

; CHECK: define internal void @strlen.cxo(
define void @strlen() {
  ret void
}

; CHECK: define internal void @_Z6helperv(
define weak_odr hidden void @_Z6helperv() {
  ret void
}

; CHECK: define void @k(
define void @k() "cxo.entry"="0" {
  ret void
}
