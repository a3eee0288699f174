// RUN: %cxx -c %s -o %t -Xclang -verify -Xclang -verify-ignore-unexpected=note
// RUN: not %cxx -DIMMEDIATE -c %s -o %t 2>&1 | FileCheck %s
#include <cxo/detail/primitives.hpp>

void unknown() asm("llvm.nvvm.no.such.thing");
void wait_for(int) asm("llvm.nvvm.cp.async.wait.group");

[[cxo::kernel]] void misuse(const char *text, long n) {
  void *const operands[] = {&n};
#ifdef IMMEDIATE
  // CHECK: :[[@LINE+1]]:{{.*}} error: an immediate operand of this instruction is not a constant
  __cxo_ptx("// %0", "n", 1, operands);
#else
  __cxo_ptx(text, "l", 1, operands);    // expected-error {{of inline PTX must be constants}}
  __cxo_ptx("// %0", "z", 1, operands); // expected-error {{'z' is not a list of PTX constraints}}
  __cxo_ptx("// %1", "l", 1, operands); // expected-error {{names an operand that it was not given}}
  unknown();                            // expected-error {{LLVM has no intrinsic}}
  wait_for(static_cast<int>(n));        // expected-error {{argument 1 of}}
#endif
}
