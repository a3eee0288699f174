; What host flags added goes; a `noinline` that the user wrote stays.
; RUN: %cxo-opt --passes=host-attributes %s | FileCheck %s

; CHECK: define void @by_flags() [[PLAIN:#[0-9]+]] {
; CHECK-NEXT: call void @by_user(){{$}}
define void @by_flags() noinline optnone nounwind sspstrong sanitize_address "cxo.inlinable" "target-cpu"="znver4" {
  call win64cc void @by_user() nobuiltin
  ret void
}

; CHECK: define void @by_user() [[KEPT:#[0-9]+]] {
define win64cc void @by_user() noinline optsize "cxo.unfused" {
  ret void
}

; CHECK: attributes [[PLAIN]] = { nounwind }
; CHECK: attributes [[KEPT]] = { noinline "cxo.unfused" }
