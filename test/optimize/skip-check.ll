; The flag is tested after the first loads, and before anything depends on what they found.
; RUN: %cxo-opt --passes=skip-check %s | FileCheck %s

; CHECK-LABEL: @copies(
; CHECK-NEXT: and i64 %tag, 2
; CHECK: %skip = call {{.*}}@unsure ld.global.u32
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

@tile = internal addrspace(3) global [32 x i32] undef
declare void @llvm.nvvm.barrier.cta.sync.aligned.all(i32) convergent

; What stays in the block may come first.
; CHECK-LABEL: @stages(
; CHECK-NOT: @skip exit
; CHECK: barrier
; CHECK-NEXT: @skip exit
; CHECK-NEXT: store i32 0, ptr addrspace(3) %chosen
define void @stages(ptr %in, ptr %stream, i64 %tag) "cxo.entry"="3" {
  %x = load i32, ptr %in
  store i32 %x, ptr addrspace(3) @tile
  %chosen = getelementptr i32, ptr addrspace(3) @tile, i32 %x
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  store i32 0, ptr addrspace(3) %chosen
  ret void
}

; CHECK-LABEL: @predicated(
; CHECK: @skip exit
; CHECK-NEXT: br i1 %c
; CHECK-NOT: @skip exit
; CHECK: ret void
define void @predicated(ptr %out, i1 %c, ptr %stream, i64 %tag) "cxo.entry"="4" {
  br i1 %c, label %then, label %join
then:
  store i32 0, ptr %out
  br label %join
join:
  store volatile i32 1, ptr %out
  ret void
}
