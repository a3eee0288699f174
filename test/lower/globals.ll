; RUN: %cxo-opt --passes=globals %s | FileCheck %s

; CHECK: @unchanged = internal constant i32 1
@unchanged = internal global i32 1 "cxo.name"="unchanged" "cxo.unchanged"
; CHECK: @cxo_variable_0 = externally_initialized constant i32 0
@snapshot = global i32 0 "cxo.name"="snapshot" "cxo.const" "cxo.dynamic"
; CHECK: @cxo_variable_1 = externally_initialized global i32 0
@watched = global i32 3 "cxo.name"="watched"
; CHECK: @cxo_variable_2 = externally_initialized constant ptr null
@on_device = global i32 4 "cxo.name"="on_device" "cxo.role"="global"
; CHECK: @written = external global i32
@written = global i32 5 "cxo.name"="written" "cxo.written"="a.cpp:9"

; CHECK: [[INSTANCE:%.*]] = load ptr, ptr @cxo_variable_2
; CHECK: %b = load i32, ptr @cxo_variable_0
; CHECK: %c = load i32, ptr @cxo_variable_1
; CHECK: store i32 %a, ptr [[INSTANCE]]
; CHECK: "cxo.refusal"="a kernel cannot use 'written', {{.*}} (at a.cpp:9)
define void @k() "cxo.entry"="0" {
  %a = load i32, ptr @unchanged
  %b = load i32, ptr @snapshot
  %c = load i32, ptr @watched
  %d = load i32, ptr @written
  store i32 %a, ptr @on_device
  ret void
}
