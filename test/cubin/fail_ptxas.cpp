// What ptxas says of bad inline PTX is an error at the user's line.
// RUN: rm -rf %t && mkdir %t && not %cxx -c %s -o %t/out.o 2>&1 | FileCheck %s
// RUN: test ! -e %t/out.o
// RUN: not %cxx -DUNENDED --lineinfo -c %s -o %t/out.o 2>&1 | FileCheck %s --check-prefix=UNENDED
// Where the compiler's own PTX gets the blame, its input is kept.
// RUN: not env TMPDIR=%t %cxx -DUNCLOSED -c %s -o %t/out.o 2>&1 | FileCheck %s --check-prefix=UNCLOSED
// RUN: grep -q pmevent %t/*.ptx
#include <cxo/ptx.hpp>

using namespace cxo;

[[cxo::kernel]] void bad(int *out) {
  ptx::pure<"add.s32 %0, %1, 1;">(ptx::out(out[0]), out[1]);
#if defined(UNENDED)
  // UNENDED: fail_ptxas.cpp:[[@LINE+1]]:{{.*}} error: ptxas refuses this PTX {{.*}}syntax error
  ptx::execute<"pmevent 1">();
#elif defined(UNCLOSED)
  // UNCLOSED: error: '{{.*}}ptxas' exited with status {{.*}} on the kernels of '{{.*}}fail_ptxas.cpp'
  // UNCLOSED: note: its input is kept in
  ptx::execute<"{ pmevent 1;">();
#else
  for (int i = 2; i < 4; ++i)
    // CHECK: fail_ptxas.cpp:[[@LINE+3]]:{{.*}} error: ptxas refuses this PTX for sm_{{.*}}: {{.*}}'.s33'
    // CHECK: note: with its operands, it reads: { neg.s32 {{.*}}; add.s33 %r
    // CHECK-NOT: Unknown modifier
    ptx::pure<"{ neg.s32 %0, %1;\n add.s33 %0, %0, 1; }">(ptx::out(out[i]), out[i + 2]);
#endif
}
