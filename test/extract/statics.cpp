// A static that kernels change lasts between launches.
// RUN: %cxx %s -o %t
// RUN: %run %t | FileCheck %s
#include "../Inputs/kernels.hpp"

int ticket(unsigned) {
  static int next = 100;
  return next++;
}

int first_seen(int value) {
  static const int first = value;
  return first;
}
template <int Value> int remember(unsigned) { return first_seen(Value); }

int main() {
  // CHECK: first: 100.
  show<ticket>("first");
  // CHECK: second: 101.
  show<ticket>("second");
  // CHECK: set: 5.
  show<remember<5>>("set");
  // CHECK: kept: 5.
  show<remember<6>>("kept");
}
