// A call of a pure virtual function ends the thread with a report, and the device goes on working.
// RUN: %cxx -O2 %s -o %t
// RUN: %run %t | FileCheck %s
#include "../Inputs/kernels.hpp"

struct shape {
  explicit shape(unsigned how);
  virtual int sides(int scale) const = 0;
};

[[gnu::noinline]] int ask(const shape &s) {
  // CHECK: direct: {{.*}}pure_virtual.cpp:[[@LINE+1]] {{.*}}: called a pure virtual function.
  return s.sides(2);
}

// CHECK: member: {{.*}}: called a null pointer or a pure virtual function.
[[gnu::noinline]] int ask(const shape &s, int (shape::*what)(int) const) { return (s.*what)(2); }

shape::shape(unsigned how) {
  if (how == 0)
    ask(*this);
  if (how == 1)
    ask(*this, &shape::sides);
}

struct square : shape {
  using shape::shape;
  int sides(int scale) const override { return 4 * scale; }
};

// CHECK: built: 8.
template <unsigned How> int build(unsigned n) { return ask(square(n + How)); }

int main() {
  show<build<0>>("direct");
  show<build<1>>("member");
  show<build<2>>("built");
}
