; RUN: not %cxo-opt --passes=architecture %s 2>&1 | FileCheck %s

declare i1 @__cxo_arch_in(ptr)

; CHECK: error: a list of architectures must be a constant
define i1 @k(ptr %list) "cxo.entry"="0" {
  %listed = call i1 @__cxo_arch_in(ptr %list)
  ret i1 %listed
}
