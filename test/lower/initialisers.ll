; A kernel builds the constants that it reaches, each after those that it is built from.
; RUN: %cxo-opt --passes=initialisers %s | FileCheck %s

@first = global ptr null "cxo.initialiser"="build_first"
@second = global ptr null "cxo.initialiser"="build_second"

define void @build_first() {
  store ptr @first, ptr @first
  ret void
}

define void @build_second() {
  %copy = load ptr, ptr @first
  store ptr %copy, ptr @second
  ret void
}

; CHECK-LABEL: define void @uses(
; CHECK: call i32 @__cxa_guard_acquire(ptr @_ZGV.cxo.first)
; CHECK: call void @build_first()
; CHECK-NEXT: call void @__cxa_guard_release(ptr @_ZGV.cxo.first)
; CHECK: call void @build_second()
; CHECK: load ptr, ptr @second
define void @uses() "cxo.entry"="0" {
  %value = load ptr, ptr @second
  ret void
}

; CHECK-LABEL: define void @does_not(
; CHECK-NEXT: ret void
define void @does_not() "cxo.entry"="1" {
  ret void
}
