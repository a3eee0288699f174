// Some of the host's functions have a counterpart that the refusal names.
// RUN: not %cxx --offload-arch=cpu -fno-caret-diagnostics -c %s -o %t.o 2>&1 | FileCheck %s
#include <atomic>
#include <cstdio>
#include <cstring>
#include <ctime>
#include <mutex>

struct triple {
  int x, y, z;
};

[[cxo::kernel]] void habits(char *text, std::atomic<triple> *large, std::once_flag *once) {
  // CHECK-DAG: note: print with printf, which needs no flush
  std::fflush(stdout);
  // CHECK-DAG: note: count time in a kernel with cxo::hardware::cycles()
  text[0] = static_cast<char>(std::clock());
  // CHECK-DAG: note: use strtok_r
  text[1] = *std::strtok(text, " ");
  // CHECK-DAG: note: std::atomic holds up to 8 bytes in a kernel
  text[2] = static_cast<char>(large->load().x);
  // CHECK-DAG: note: initialise a const static inside a function
  std::call_once(*once, [text] { text[3] = 0; });
  // CHECK-DAG: note: to wait for a value to change, use cxo::atomic_ref::wait
  std::atomic_ref(*reinterpret_cast<int *>(text)).wait(0);
}
