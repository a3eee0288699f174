// An intrinsic that only -march made a library choose is refused with a hint.
// RUN: %cxx -c %s -o %t
// RUN: not %cxx -march=icelake-server -c %s -o %t 2>&1 | FileCheck %s
using words = int __attribute__((vector_size(16)));

// CHECK: error: the x86 intrinsic 'sha256msg1' cannot run in a kernel
// CHECK: note: if -march or an -m flag made a library choose it, build this file without that flag
[[cxo::kernel]] void schedule(words *data) {
#ifdef __SHA__
  data[0] = __builtin_ia32_sha256msg1(data[0], data[1]);
#else
  data[0] += data[1];
#endif
}
