// A kernel has the flags of the code that it reaches, and of no other.
// RUN: %cxx %s -o %t
// RUN: %run %t | FileCheck %s
#include <cxo/cxo.hpp>

#include <cstdio>

[[gnu::noinline]] std::size_t place() { return cxo::thread::index_1d(); }
[[cxo::kernel]] void linear() { place(); }
[[cxo::kernel]] void any_shape() {}

int main() try {
  cxo::stream stream;
  cxo::launch<any_shape>(stream, {.block = {2, 2}});
  cxo::launch<linear>(stream, {.block = {2, 2}});
} catch (const cxo::error &thrown) {
  // CHECK: cannot launch kernel 'linear': {{.*}}one-dimensional
  std::puts(thrown.what());
}
