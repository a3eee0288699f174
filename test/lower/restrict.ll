; RUN: %cxo-opt --passes=restrict %s | FileCheck %s

declare void @__cxo_nvvm.barrier.cta.sync.all(i32)
declare i32 @__cxo_nvvm.read.ptx.sreg.tid.x()

define void @sync() {
  call void @__cxo_nvvm.barrier.cta.sync.all(i32 0)
  ret void
}

; CHECK: define void @waits(ptr noalias sret(i32) %result, ptr noalias %in, ptr %out)
define void @waits(ptr noalias sret(i32) %result, ptr noalias %in, ptr noalias %out) {
  %x = load i32, ptr %in
  store i32 %x, ptr %out
  call void @sync()
  store i32 %x, ptr %result
  ret void
}

; CHECK: define void @fences(ptr %out)
define void @fences(ptr noalias %out) {
  store i32 0, ptr %out
  fence release
  ret void
}

; CHECK: define void @alone(ptr noalias %out)
define void @alone(ptr noalias %out) {
  %x = call i32 @__cxo_nvvm.read.ptx.sreg.tid.x()
  store i32 %x, ptr %out
  ret void
}
