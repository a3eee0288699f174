; Slot 0 is called. Slot 1 has the same type and slot 2 another; a pointer to member may be either.
; RUN: sed 's/CALLEE/%%function/' %s | %cxo-opt --passes=vtables | FileCheck %s
; RUN: sed 's/CALLEE/%%member/' %s | %cxo-opt --passes=vtables | FileCheck %s --check-prefix=MEMBER

; CHECK: [ptr null, ptr @_ZTI1A, ptr @area, ptr null, ptr null]
; MEMBER: [ptr null, ptr @_ZTI1A, ptr @area, ptr @volume, ptr null]
@_ZTV1A = constant { [5 x ptr] } { [5 x ptr] [ptr null, ptr @_ZTI1A, ptr @area, ptr @volume, ptr @print] }
@_ZTI1A = external constant ptr

declare float @area(ptr)
declare float @volume(ptr)
declare void @print(ptr, ptr)

define void @k(ptr %object, ptr %member) "cxo.entry"="0" {
  store ptr getelementptr (ptr, ptr @_ZTV1A, i64 2), ptr %object
  %table = load ptr, ptr %object
  %slot = getelementptr ptr, ptr %table, i64 0
  %function = load ptr, ptr %slot
  call float CALLEE(ptr %object)
  ret void
}
