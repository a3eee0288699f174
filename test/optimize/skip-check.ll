; The flag is tested after the first loads, and before anything depends on what they found.
; RUN: %cxo-opt --passes=skip-check %s | FileCheck %s

; CHECK-LABEL: @copies(
; CHECK-NEXT: %skip = load i32, ptr %stream
; CHECK-NEXT: %x = load i32, ptr %in
; CHECK-NEXT: @skip exit; }"{{.*}}(i32 %skip)
; CHECK-NEXT: store
define void @copies(ptr %in, ptr %out, ptr %stream, i64 %tag) "cxo.entry"="0" {
  %x = load i32, ptr %in
  store i32 %x, ptr %out
  ret void
}

; CHECK-LABEL: @follows(
; CHECK: %next = load ptr, ptr %in
; CHECK-NEXT: @skip exit
; CHECK-NEXT: %x = load i32, ptr %next
define void @follows(ptr %in, ptr %stream, i64 %tag) "cxo.entry"="1" {
  %next = load ptr, ptr %in
  %x = load i32, ptr %next
  ret void
}

declare void @__cxo_fault_on_gpu(ptr) noreturn

; A fault looks at the flag itself.
; CHECK-LABEL: @faults(
; CHECK-NOT: @skip exit
; CHECK: unreachable
define void @faults(ptr %stream, i64 %tag) "cxo.entry"="2" {
  call void @__cxo_fault_on_gpu(ptr %stream)
  unreachable
}

; CHECK-LABEL: @foreign(
; CHECK-NEXT: store
define void @foreign(ptr %out) "cxo.entry"="0" "cxo.foreign" {
  store i32 0, ptr %out
  ret void
}
