// Each way to give up ends the thread with a report, and the device goes on working.
// RUN: %cxx -O2 -fno-caret-diagnostics %s -o %t 2>&1 \
// RUN:   | FileCheck %s --check-prefix=BUILD --implicit-check-not=warning:
// RUN: %run %t | FileCheck %s
#include "../Inputs/kernels.hpp"

#include <cassert>
#include <cstdlib>
#include <sstream>
#include <stdexcept>

int throws(unsigned n) {
  if (n == 0) {
    std::ostringstream message;
    message << "no such row: " << n;
    // CHECK: throw: {{.*}}errors.cpp:[[@LINE+1]] {{.*}}: threw std::domain_error: no such row.
    throw std::domain_error(message.str());
  }
  return 1;
}

// CHECK: library: {{.*}}errors.cpp:[[@LINE+1]] {{.*}}: threw std::out_of_range: vector::_M_range_check: __n.{{$}}
int library(unsigned n) { return std::vector<int>(3).at(n + 3); }

int asserts(unsigned n) {
  // CHECK: assert: {{.*}}errors.cpp:[[@LINE+1]] {{.*}}: assertion failed: n > 0.
  assert(n > 0);
  return 1;
}

// CHECK: abort: {{.*}}: called abort.
// CHECK: terminate: {{.*}}: called std::terminate.
// CHECK: trap: {{.*}}: trapped.
template <void Stop()> int stops(unsigned n) {
  if (n == 0)
    Stop();
  return 1;
}
void trap() { __builtin_debugtrap(); }

// CHECK: catch: {{.*}}: threw std::domain_error
int catches(unsigned n) {
  try {
    return throws(n);
    // BUILD: errors.cpp:[[@LINE+2]]:{{.*}} warning: this 'catch' never runs in a kernel [-Wcxo-catch]
    // BUILD: note: kernel 'call_each<&catches>' calls 'catches'
  } catch (const std::exception &) {
    return 2;
  }
}

// CHECK: last words
// CHECK-NEXT: prints: {{.*}}: called abort.
int prints(unsigned) {
  std::printf("last words\n");
  std::abort();
}

// CHECK: afterwards: 1.
int succeeds(unsigned n) { return catches(n + 1) * asserts(n + 1); }

void launch_doomed() {
  cxo::stream stream;
  try {
    cxo::launch(stream, {}, [] {
      // CHECK: lambda: {{.*}}errors.cpp:[[@LINE+1]] {{.*}}: threw int
      throw 42;
    });
    stream.sync();
  } catch (const cxo::error &thrown) {
    std::printf("lambda: %s\n", thrown.what());
  }
}

int main() {
  show<throws>("throw");
  show<library>("library");
  show<asserts>("assert");
  show<stops<std::abort>>("abort");
  show<stops<std::terminate>>("terminate");
  show<stops<trap>>("trap");
  show<catches>("catch");
  show<prints>("prints");
  show<succeeds>("afterwards");
  launch_doomed();
}
