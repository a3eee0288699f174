; RUN: %cxo-opt --passes=instrumentation %s | FileCheck %s

declare void @__ubsan_handle_shift_out_of_bounds()
declare void @__cyg_profile_func_enter(ptr, ptr)
declare i64 @__asan_load_cxx_array_cookie(ptr)

; CHECK-LABEL: define i32 @checked(
; CHECK-NEXT: br label %next
; CHECK-NOT: call
; CHECK: shl i32 1, %n
define i32 @checked(i32 %n) {
  %ok = icmp ult i32 %n, 32
  br i1 %ok, label %next, label %handler
handler:
  call void @__ubsan_handle_shift_out_of_bounds()
  br label %next
next:
  %bit = shl i32 1, %n
  ret i32 %bit
}

; CHECK-LABEL: define i64 @traced(
; CHECK-NEXT: [[COUNT:%.*]] = load i64, ptr %cookie
; CHECK-NEXT: call void %callee(){{$}}
; CHECK-NEXT: ret i64 [[COUNT]]
define i64 @traced(ptr %cookie, ptr %callee, x86_fp80 %watched) {
  %from = call ptr @llvm.returnaddress(i32 0)
  call void @__cyg_profile_func_enter(ptr @traced, ptr %from)
  call void @llvm.instrprof.increment(ptr @traced, i64 0, i32 1, i32 0)
  %count = call i64 @__asan_load_cxx_array_cookie(ptr %cookie)
  call void %callee() [ "kcfi"(i32 1) ]
  call void (...) @llvm.fake.use(x86_fp80 %watched)
  ret i64 %count
}
