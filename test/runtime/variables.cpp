// Each kind of variable that a kernel can use.
// RUN: %cxx -O2 %s -o %t
// RUN: %run %t | FileCheck %s
#include "Inputs/report.hpp"

#include <array>
#include <cstdlib>

cxo::device_global<int> counter = 5;
cxo::device_constant<std::array<int, 2>> weights({2, 3});

struct entry {
  int number;
  const char *name;
};
const entry computed = {static_cast<int>(std::strtol("40", nullptr, 10)), "forty"};
int setting = 1;

int next_ticket() {
  static int tickets = 100;
  return tickets++;
}

[[cxo::kernel]] void read_all(cxo::slice<int> out) {
  out[0] = counter.get()++;
  out[1] = weights[1];
  out[2] = computed.number + (computed.name[4] == 'y');
  out[3] = setting;
  out[4] = next_ticket();
}

int main() {
  cxo::stream s;
  auto first = cxo::buffer<int>::zeroed(s, 5), second = cxo::buffer<int>::zeroed(s, 5);
  cxo::launch<read_all>(s, {}, first);
  // The compiler cannot see this write, which it would refuse.
  std::sscanf("2", "%d", &setting); // NOLINT(bugprone-unchecked-*)
  weights.write(s, {8, 9});
  counter.write(s, counter.read(s) + 10);
  cxo::launch<read_all>(s, {}, second);
  // CHECK: first: 5 3 41 1 100.
  show("first", s, first);
  // CHECK: second: 16 9 41 2 101.
  show("second", s, second);
  // CHECK: read: 17 8
  std::printf("read: %d %d\n", counter.read(s), weights.read(s)[0]);
}
