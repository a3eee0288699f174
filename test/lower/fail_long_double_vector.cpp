// RUN: not %cxx -w -c %s -o %t.o 2>&1 | FileCheck %s --implicit-check-not=error:
using pair [[gnu::vector_size(32)]] = long double;

[[cxo::kernel]] void copy(pair *p) { p[0] = p[1]; }

// CHECK: [[@LINE+1]]:{{.*}} error: arithmetic on a vector of 'long double' cannot run in a kernel
[[cxo::kernel]] void multiply(pair *p) { p[0] = p[1] * p[2]; }
