; Only what kernels reach is linked, and the program's own definitions win.
; RUN: %cxo-opt --passes=device-library %s > %t
; RUN: FileCheck %s < %t
; RUN: not grep -F @qsort %t

; CHECK-DAG: define {{.*}} @strcspn(
declare i64 @strcspn(ptr, ptr)
declare void @qsort(ptr, i64, i64, ptr)
; CHECK-DAG: declare void @elsewhere()
declare void @elsewhere()

; CHECK-DAG: ret i64 4242
define i64 @strlen(ptr %text) {
  ret i64 4242
}

define void @k(ptr %text) "cxo.entry"="0" {
  call i64 @strcspn(ptr %text, ptr %text)
  call i64 @strlen(ptr %text)
  call void @elsewhere()
  ret void
}
