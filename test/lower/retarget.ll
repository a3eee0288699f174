; RUN: %cxo-opt --passes=retarget %s | FileCheck %s
; RUN: %cxo-opt --passes=retarget --arch=cpu %s | FileCheck %s --check-prefix=CPU
target datalayout = "e-m:e-i64:64-i128:128-f80:128-n8:16:32:64-S128"

%struct.pair = type { i8, i128 }

; CHECK: target triple = "nvptx64-nvidia-cuda"
; CHECK: define ptx_kernel void @k(
; CPU: target triple = "x86_64-pc-linux-gnu"
; CPU: define void @k(
; CPU: "probe-stack"="inline-asm"
define void @k() "cxo.entry"="0" {
  %local = alloca %struct.pair
  ret void
}
