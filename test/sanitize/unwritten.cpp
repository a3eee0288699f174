// Reads of memory that nothing has written. Padding and the neighbours of a bit-field are no such.
// RUN: %checked %s -o %t
// RUN: %exits 0 %t | count 0
// RUN: %exits 1 env CXO_SANITIZE=initcheck %t bug | FileCheck %s --implicit-check-not=error:
// Only the tool that was asked for reports.
// RUN: %exits 0 env CXO_SANITIZE=racecheck,synccheck %t bug | count 0
#include "Inputs/planted.hpp"

#include <cstdlib>

using cxo::slice;

[[cxo::kernel]] void accumulate(bool bug, slice<float> sums) {
  if (!bug)
    sums[me()] = 0;
  sums[me()] += 1;
}
// CHECK: unwritten.cpp:[[@LINE-2]]: error: initcheck: read of 4 bytes at offset 0 of the buffer 'sums', which nothing has written
// CHECK-NEXT: unwritten.cpp:[[@LINE-3]]: note: in kernel 'accumulate', block (0, 0, 0), thread (0, 0, 0)

[[cxo::kernel]] void fill(bool bug, slice<int> out) {
  if (me() < out.size() - bug)
    out[me()] = 1;
}

[[cxo::kernel]] void copy(bool, slice<const int> in, slice<int> out) { out[me()] = in[me()]; }
// CHECK: unwritten.cpp:[[@LINE-1]]: error: initcheck: read of 4 bytes at offset 124 of the buffer 'in'
// CHECK-NEXT: note: in kernel 'copy', block (0, 0, 0), thread (31, 0, 0)

// What one block left in shared memory is not there for the next.
[[cxo::kernel]] void leftover(bool bug, slice<int> data) {
  static cxo::shared_array<int, 1> value;
  if (!bug || my_block() == 0)
    value[0] = 1;
  data[my_block()] = value[0];
}
// CHECK: unwritten.cpp:[[@LINE-2]]: error: initcheck: read {{.*}} the shared variable 'value'
// CHECK-NEXT: note: in kernel 'leftover', block (1, 0, 0)

[[cxo::kernel]] void counter(bool bug, slice<int>) {
  static cxo::shared_array<int, 1> count;
  if (!bug && me() == 0)
    count[0] = 0;
  cxo::block::sync();
  cxo::atomic_ref(count[0]).fetch_add(1);
}
// CHECK: unwritten.cpp:[[@LINE-2]]: error: initcheck: atomic read {{.*}} 'count'

// The copy that `realloc` makes keeps track of which bytes were written.
[[cxo::kernel]] void grown(bool bug, slice<int> data) {
  auto *values = static_cast<int *>(std::malloc(8));
  values[0] = 1;
  values = static_cast<int *>(std::realloc(values, 64)); // NOLINT(bugprone-suspicious-realloc-*)
  data[0] = values[bug];
  std::free(values);
}
// CHECK: unwritten.cpp:[[@LINE-3]]: error: initcheck: read of 4 bytes at offset 4 of a block of the device heap
// CHECK: unwritten.cpp:[[@LINE-5]]: note: it was allocated here

struct Padded {
  int count;
  double weight;
  char tag;
  unsigned low : 3, high : 5;
};

struct Small {
  char tag;
  int count;
};

[[gnu::noinline]] int count_of(Small small) { return small.count; }

[[cxo::kernel]] void padding(bool bug, slice<Padded> items, slice<Small> small) {
  items[0].count = 1;
  items[0].tag = 'a';
  items[0].low = 1;
  items[0].high = 0;
  if (!bug)
    items[0].weight = 2;
  items[1] = items[0];
  Padded local = items[1];
  local.weight *= 2;
  items[2] = local;
  small[0].tag = 'a';
  small[0].count = 1;
  items[2].count += count_of(small[0]);
}
// CHECK: unwritten.cpp:[[@LINE-7]]: error: initcheck: read of 8 bytes at offset 32 of the buffer 'items'

[[cxo::kernel]] void whole_struct(bool bug, slice<Padded> items) { items[4] = items[2 + bug]; }
// CHECK: unwritten.cpp:[[@LINE-1]]: error: initcheck: read of 24 bytes at offset 72 of the buffer 'items'

// CHECK: cxo: the sanitizer found 7 errors

int main(int argc, char **) {
  Planted test(argc);
  auto sums = cxo::buffer<float>::uninitialized(test.stream, 8);
  test.run<accumulate>(shape(1, 8), sums);
  auto in = cxo::buffer<int>::uninitialized(test.stream, 32);
  auto out = cxo::buffer<int>::uninitialized(test.stream, 32);
  test.run<fill>(shape(1, 32), in);
  test.run<copy>(shape(1, 32), in, out);
  test.on_zeros<leftover>(2, 1);
  test.on_zeros<counter>(1, 32);
  test.on_zeros<grown>(1, 1);
  auto items = cxo::buffer<Padded>::uninitialized(test.stream, 5);
  auto small = cxo::buffer<Small>::uninitialized(test.stream, 1);
  test.run<padding>(shape(1, 1), items, small);
  test.run<whole_struct>(shape(1, 1), items);
}
