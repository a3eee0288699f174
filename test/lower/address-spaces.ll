; RUN: %cxo-opt --passes=address-spaces %s | FileCheck %s
; RUN: %cxo-opt --passes=address-spaces --arch=cpu %s | FileCheck %s --check-prefix=CPU

; CHECK: @flag = internal addrspace(3) global i8 undef
; CHECK: @tile = internal addrspace(3) global i32 undef, align 16
; CHECK: @weights = addrspace(4) constant
@flag = internal global i8 undef "cxo.role"="shared"
@tile = internal global i32 undef, align 16 "cxo.role"="shared"
@weights = constant i32 0 "cxo.role"="constant"

; CHECK: store i32 %weight, ptr addrspacecast (ptr addrspace(3) @tile to ptr)
; CPU: call ptr @__cxo_context()
; CPU: [[TILE:%.*]] = getelementptr inbounds i8, ptr %{{.*}}, i64 16
; CPU: %weight = load i32, ptr @weights
; CPU: store i32 %weight, ptr [[TILE]]
define void @k() "cxo.entry"="0" {
  %weight = load i32, ptr @weights
  store i32 %weight, ptr @tile
  store i8 1, ptr @flag
  ret void
}
