; RUN: not %cxo-opt --passes=retarget %s 2>&1 | FileCheck %s
target datalayout = "e-m:e-i64:64-i128:128-f80:128-n8:16:32:64-S128"

; CHECK: error: a kernel uses 'pair', which a GPU lays out differently
%struct.pair = type { i8, i256 }

define void @k() "cxo.entry"="0" {
  %local = alloca %struct.pair
  ret void
}
