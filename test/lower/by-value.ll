; RUN: %cxo-opt --passes=by-value %s | FileCheck %s

; CHECK: define void @callee(ptr noalias align 64 %own) {
define void @callee(ptr byval([40 x i8]) align 64 %own) memory(read) {
  ret void
}

; CHECK: define void @k(ptr byval([40 x i8]) align 64 %given)
; CHECK-NEXT: [[COPY:%.*]] = alloca [40 x i8], align 64
; CHECK: @llvm.memcpy.p0.p0.i64(ptr align 64 [[COPY]], ptr align 64 %given, i64 40,
; CHECK-NEXT: {{^ *}}call void @callee(ptr align 64 [[COPY]])
define void @k(ptr byval([40 x i8]) align 64 %given) "cxo.entry"="0" {
  tail call void @callee(ptr byval([40 x i8]) align 64 %given)
  ret void
}
