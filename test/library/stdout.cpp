// Output other than printf's. At -O2, glibc's headers offer inline bodies that use `stdout`.
//
// RUN: %cxx -O2 %s -o %t
// RUN: %run %t | FileCheck %s

#include <cxo/cxo.hpp>

#include <cstdarg>
#include <cstdio>

void say(const char *format, ...) {
  va_list args;
  va_start(args, format);
  std::vprintf(format, args);
  va_end(args);
}

[[cxo::kernel]] void speak(int n) {
  // CHECK: 100% plain
  std::puts("100% plain");
  // CHECK-NEXT: H
  std::putchar('A' + n);
  std::putchar('\n');
  // CHECK-NEXT: [ 7] 0.875 text
  say("[%2d] %g %s\n", n, n / 8.0, "text");
}

int main() {
  cxo::stream stream;
  cxo::launch<speak>(stream, {.grid = {1}, .block = {1}}, 7);
  stream.sync();
}
