// A kernel has the flags of the code that it reaches, and of no other.
// RUN: %cxx %s -o %t
// RUN: %run %t | FileCheck %s
// RUN: not %cxx -DVARIES -c %s -o %t.o 2>&1 | FileCheck %s --check-prefix=VARIES
#include <cxo/cxo.hpp>

#include <cstdio>

[[gnu::noinline]] std::size_t place() { return cxo::thread::index_1d(); }
[[cxo::kernel]] void linear() { place(); }
[[cxo::kernel]] void any_shape() {}

#ifdef VARIES
// VARIES: kernel-flags.cpp:[[@LINE+1]]:{{.*}} error: a kernel's flags must be constants
[[cxo::kernel]] void varies(unsigned flags) { __cxo_uses(flags); }
#endif

int main() try {
  cxo::stream stream;
  cxo::launch<any_shape>(stream, {.block = {2, 2}});
  cxo::launch<linear>(stream, {.block = {2, 2}});
} catch (const cxo::error &thrown) {
  // CHECK: cannot launch kernel 'linear': {{.*}}one-dimensional
  std::puts(thrown.what());
}
