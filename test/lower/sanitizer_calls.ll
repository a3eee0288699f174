; RUN: %cxo-opt --arch=cpu --passes=sanitizer-calls,sanitizer-table %s | FileCheck %s
; A GPU's code, and code built without the flag, lose only the notes of ordering.
; RUN: %cxo-opt --arch=sm_90 --passes=sanitizer-calls %s | FileCheck %s --check-prefix=PLAIN --implicit-check-not='call void'
; RUN: sed 's/:true/:false/' %s | %cxo-opt --arch=cpu --passes=sanitizer-calls,sanitizer-table \
; RUN:   | FileCheck %s --check-prefix=PLAIN --implicit-check-not='call void'
; PLAIN: load atomic

; CHECK: @llvm.global_ctors = {{.*}} @cxo.sanitize

; CHECK-LABEL: define void @plain(ptr %p, i64 %i)
; CHECK:      call void @__cxo_sanitize_access({{.*}} %p, ptr {{.*}} %at, i64 4, i64 4, i32 1)
; CHECK-NEXT: load float
; CHECK:      call void @__cxo_sanitize_access({{.*}} %p, ptr {{.*}} %p, i64 4, i64 2, i32 2)
; CHECK-NEXT: store float
define void @plain(ptr dereferenceable(4) %p, i64 %i) {
  %at = getelementptr float, ptr %p, i64 %i
  %v = load float, ptr %at, align 4
  store float %v, ptr %p, align 2
  ret void
}

; CHECK-LABEL: define void @local
; CHECK-NEXT: alloca
; CHECK-NEXT: store i32 1
; CHECK:      call void @__cxo_sanitize_local({{.*}} %array, ptr {{.*}} %at, i64 4, i64 16, i32 2)
; CHECK-NEXT: store i32 2
define void @local(i64 %i) {
  %array = alloca [4 x i32]
  store i32 1, ptr %array
  %at = getelementptr i32, ptr %array, i64 %i
  store i32 2, ptr %at
  ret void
}

; CHECK-LABEL: define ptr @noted
; CHECK:      call void @__cxo_sanitize_ordering({{.*}} true, i1 zeroext false, i32 2)
; CHECK:      call void @__cxo_sanitize_access
; CHECK-NEXT: load atomic
; CHECK:      call void @__cxo_sanitize_atomic({{.*}} %p, i64 8, i32 13)
define ptr @noted(ptr %p) {
  call void @__cxo_cpu_ordering(i1 true, i1 false, i32 2)
  %v = load atomic ptr, ptr %p acquire, align 8
  ret ptr %v
}

; CHECK-LABEL: define i32 @exempt
; CHECK-NEXT: load i32
define i32 @exempt(ptr %p) disable_sanitizer_instrumentation {
  %v = load i32, ptr %p
  ret i32 %v
}

declare void @__cxo_cpu_ordering(i1, i1, i32)

!cxo.options = !{!0}
!0 = !{!"{\22opt\22:0,\22sanitize\22:true}"}
