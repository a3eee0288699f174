; RUN: %cxo-opt --passes=nvvm-intrinsics %s | FileCheck %s

declare i8 @__cxo_nvvm.isspacep.shared(ptr)
declare void @__cxo_nvvm.mbarrier.inval.shared(ptr)

; CHECK-LABEL: @f(
; CHECK-NEXT: [[SHARED:%.*]] = addrspacecast ptr %p to ptr addrspace(3)
; CHECK-NEXT: call void @llvm.nvvm.mbarrier.inval.shared(ptr addrspace(3) [[SHARED]])
; CHECK-NEXT: [[BIT:%.*]] = call i1 @llvm.nvvm.isspacep.shared(ptr %p)
; CHECK-NEXT: zext i1 [[BIT]] to i8
define i8 @f(ptr %p) {
  call void @__cxo_nvvm.mbarrier.inval.shared(ptr %p)
  %shared = call i8 @__cxo_nvvm.isspacep.shared(ptr %p)
  ret i8 %shared
}
