; A struct that the host splits over registers is one parameter, and a bool is a byte.
; RUN: %cxo-opt --passes=entry-points %s | FileCheck %s
; RUN: %cxo-opt --passes=entry-points --at-link %s | FileCheck %s --check-prefix=LINK

; CHECK: declare void @replaceable()
; LINK: define weak void @replaceable()
define weak void @replaceable() {
  ret void
}

; CHECK: define void @k.body(ptr %data, i64 %size, i1 %flag)
; CHECK: define void @k(ptr byval([16 x i8]) align 8 %view, i8 %on) [[ENTRY:#[0-9]+]]
; CHECK: [[AT:%.*]] = getelementptr i8, ptr %view, i32 8
; CHECK: [[SIZE:%.*]] = load i64, ptr [[AT]], align 8
; CHECK: [[FLAG:%.*]] = trunc i8 %on to i1
; CHECK: call void @k.body(ptr {{%.*}}, i64 [[SIZE]], i1 [[FLAG]])
; CHECK: attributes [[ENTRY]] = { "cxo.entry"="0" }
define void @k(ptr %data, i64 %size, i1 %flag) #0 {
  call void @replaceable()
  ret void
}

attributes #0 = { "cxo.kernel"="{\22params\22: [
    {\22name\22: \22view\22, \22size\22: 16, \22align\22: 8},
    {\22name\22: \22on\22, \22size\22: 1, \22align\22: 1, \22scalar\22: true}],
  \22pieces\22: [{\22param\22: 0}, {\22param\22: 0, \22offset\22: 8}, {\22param\22: 1}]}" }
