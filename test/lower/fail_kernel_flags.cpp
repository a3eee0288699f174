// RUN: not %cxx -c %s -o %t.o 2>&1 | FileCheck %s
#include <cxo/detail/primitives.hpp>

// CHECK: fail_kernel_flags.cpp:[[@LINE+1]]:{{.*}} error: a kernel's flags must be constants
[[cxo::kernel]] void varies(unsigned flags) { __cxo_uses(flags); }
