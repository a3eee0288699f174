; RUN: %cxo-opt --passes=exceptions %s | FileCheck %s

declare i32 @work()
declare void @clean_up()
declare i32 @__gxx_personality_v0(...)

; CHECK: define i32 @f() #0 {
; CHECK: [[RESULT:%.*]] = call i32 @work()
; CHECK-NEXT: ret i32 [[RESULT]]
; CHECK-NEXT: }
; CHECK: attributes #0 = { nounwind }
define i32 @f() personality ptr @__gxx_personality_v0 {
  %result = invoke i32 @work() to label %next unwind label %pad
next:
  ret i32 %result
pad:
  %thrown = landingpad { ptr, i32 } cleanup
  call void @clean_up()
  resume { ptr, i32 } %thrown
}
