; What `llc` makes of the instructions that it would get wrong as they stand.
; RUN: %cxo-opt --passes=fuse-products,legalize-gpu %s | llc -mcpu=sm_90 | FileCheck %s
target triple = "nvptx64-nvidia-cuda"

; CHECK-LABEL: wide_guard(
; CHECK: setp.lt.u64
; CHECK: selp.b64
define i64 @wide_guard(i64 %x, i64 %n) {
  %fits = icmp ult i64 %n, 64
  %shifted = shl i64 %x, %n
  %result = select i1 %fits, i64 %shifted, i64 0
  ret i64 %result
}

; CHECK-LABEL: truncated_count(
; CHECK: setp.gt.u64
; CHECK: selp.b32
define i32 @truncated_count(i32 %x, i64 %n) {
  %over = icmp ugt i64 %n, 31
  %count = trunc i64 %n to i32
  %shifted = lshr i32 %x, %count
  %result = select i1 %over, i32 0, i32 %shifted
  ret i32 %result
}

; CHECK-LABEL: narrow_guard(
; CHECK-NOT: {{setp|and}}
; CHECK: ret;
define i32 @narrow_guard(i32 %x, i32 %n) {
  %fits = icmp ult i32 %n, 32
  %shifted = shl i32 %x, %n
  %result = select i1 %fits, i32 %shifted, i32 0
  ret i32 %result
}

; CHECK-LABEL: into_sign(
; CHECK-NOT: mul.wide
; CHECK: ret;
define i64 @into_sign(i32 %x) {
  %shifted = shl nsw i32 %x, 31
  %wide = sext i32 %shifted to i64
  ret i64 %wide
}

; CHECK-LABEL: below_sign(
; CHECK: mul.wide.s32
define i64 @below_sign(i32 %x) {
  %shifted = shl nsw i32 %x, 30
  %wide = sext i32 %shifted to i64
  ret i64 %wide
}

; CHECK-LABEL: from_bit(
; CHECK: selp.b16 {{.*}}, 0xBF80, 0x0000,
define bfloat @from_bit(i32 %x) {
  %bit = trunc i32 %x to i1
  %result = sitofp i1 %bit to bfloat
  ret bfloat %result
}

; CHECK-LABEL: to_bit(
; CHECK: cvt.rzi.s32.f32
; CHECK: setp.ne
define i1 @to_bit(float %x) {
  %bit = fptoui float %x to i1
  ret i1 %bit
}
