// A kernel that outgrows the stack or the heap faults, and users can size both.
// RUN: %cxx -O2 %s -o %t
// RUN: %run %t | FileCheck %s
#include "Inputs/report.hpp"

#include <vector>

[[gnu::noinline]] int descend(int depth) {
  volatile char frame[200];
  frame[depth % 200] = 1;
  return depth == 0 ? 0 : descend(depth - 1) + frame[depth % 200];
}

[[cxo::kernel]] void recurse(int depth, cxo::slice<int> out) { out[0] = descend(depth); }

[[cxo::kernel]] void allocate(std::size_t count, cxo::slice<int> out) {
  std::vector<int> values(count);
  for (std::size_t i = 0; i < count; i += 1024)
    values[i] = static_cast<int>(i);
  out[0] = values[out[0] * 1024 % count];
}

int main() {
  cxo::device device;
  device.set_heap_size(32 << 20);
  device.set_stack_size(2 << 10);
  cxo::stream s;
  auto out = cxo::buffer<int>::zeroed(s, 1);

  // CHECK: deep: kernel 'recurse' faulted {{.*}} the stack outgrew 2048 bytes
  attempt("deep", s, [&] { cxo::launch<recurse>(s, {}, 60, out); });
  device.set_stack_size(24 << 10);
  cxo::launch<recurse>(s, {}, 60, out);
  // CHECK: with room: 60.
  show("with room", s, out);
  // CHECK: endless: kernel 'recurse' faulted {{.*}} the stack outgrew 24576 bytes
  attempt("endless", s, [&] { cxo::launch<recurse>(s, {}, 1 << 30, out); });

  out.copy_from(s, {60});
  cxo::launch<allocate>(s, {}, 3 << 20, out);
  // CHECK: 12 MiB: 61440.
  show("12 MiB", s, out);
  // CHECK: 64 MiB: kernel 'allocate' faulted {{.*}} no room for 67108864 bytes
  attempt("64 MiB", s, [&] { cxo::launch<allocate>(s, {}, 16 << 20, out); });
  // CHECK: late: the heap on {{.*}} is already fixed
  attempt("late", s, [&] { device.set_heap_size(64 << 20); });
}
