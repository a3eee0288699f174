// The line tables that kernels need stay out of the host's code, unless an option needs them too.
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: compile() { %cxx --offload-arch=cpu -O2 %s "$@"; }
// RUN: compile -S -emit-llvm -o - | FileCheck %s --check-prefix=PLAIN
// RUN: compile -S -emit-llvm -g -o - | FileCheck %s --check-prefix=DEBUG
// RUN: compile -c -Rpass=inline 2>&1 | FileCheck %s --check-prefix=REMARK
// RUN: compile -c --coverage && grep -a _Z4hosti host-lines.gcno

[[cxo::kernel]] void kernel(int *out) { *out = 1; }

static int twice(int x) { return 2 * x; }
// PLAIN: define {{.*}} @_Z4hosti(
// PLAIN-NOT: !dbg
// PLAIN: ret i32 %{{[a-z0-9.]+$}}
// DEBUG: define {{.*}} @_Z4hosti({{.*}} !dbg
// REMARK: host-lines.cpp:[[#@LINE+1]]:{{.*}} inlined into '_Z4hosti'
int host(int x) { return twice(x); }
