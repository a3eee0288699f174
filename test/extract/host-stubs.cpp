// Device code that the host calls aborts with a message.
// RUN: %cxx %s -o %t
// RUN: not --crash %run %t 2>&1 | FileCheck %s --check-prefixes=CHECK,KERNEL
// RUN: not --crash %run %t primitive 2>&1 | FileCheck %s --check-prefixes=CHECK,PRIMITIVE
#include <cxo/target.hpp>
#include <cxo/thread.hpp>

#include <cstdio>

[[cxo::kernel]] void step() {}

int main(int argc, char **) {
  // CHECK: on a device: 0
  std::fprintf(stderr, "on a device: %d\n", cxo::target::is_device());
  // KERNEL: error: host code reached kernel 'step'
  if (argc == 1)
    step();
  // PRIMITIVE: error: host code reached {{.+}}, which works only in a kernel
  return static_cast<int>(cxo::thread::id().x);
}
