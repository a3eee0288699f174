// What ptxas says of bad inline PTX is passed on, and its input is kept.
// RUN: rm -rf %t && mkdir %t && not env TMPDIR=%t %cxx -c %s -o %t/out.o 2>&1 | FileCheck %s
// RUN: grep -q no.such.instruction %t/*.ptx && test ! -e %t/out.o
#include <cxo/ptx.hpp>

// CHECK: error: '{{.*}}ptxas' exited with status {{.*}} on the kernels of '{{.*}}fail_ptxas.cpp'
// CHECK: note: line {{[0-9]+}}:
// CHECK: note: its input is kept in
[[cxo::kernel]] void bad() { cxo::ptx::execute<"no.such.instruction;">(); }
