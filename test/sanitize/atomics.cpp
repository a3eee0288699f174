// Atomic accesses and fences order others only with the order and the scope that a GPU needs.
// RUN: %checked %s -o %t
// RUN: %exits 0 %t | count 0
// RUN: %exits 1 %t bug | FileCheck %s --implicit-check-not=error:
#include "Inputs/planted.hpp"

#include <atomic>

using cxo::atomic_ref;
using cxo::scope;
using cxo::slice;
using enum std::memory_order;

[[cxo::kernel]] void histogram(bool bug, slice<int> bins) {
  if (bug)
    ++bins[me() % 4];
  else
    atomic_ref(bins[me() % 4]).fetch_add(1, relaxed);
}
// CHECK: atomics.cpp:[[@LINE-4]]: error: racecheck: read {{.*}} the buffer 'bins' races with a write

[[cxo::kernel]] void mixed(bool bug, slice<int> data) {
  atomic_ref(data[0]).fetch_add(1);
  if (my_block() == 0)
    data[1] = bug ? data[0] : atomic_ref(data[0]).load();
}
// CHECK: atomics.cpp:[[@LINE-4]]: error: racecheck: atomic write {{.*}} races with a read
// CHECK: atomics.cpp:[[@LINE-3]]: note: the other read is by block (0, 0, 0)

[[cxo::kernel]] void narrow_atomic(bool bug, slice<int> data) {
  atomic_ref<int, scope::block>(data[bug ? 0 : my_block()]).fetch_add(1, relaxed);
}
// CHECK: atomics.cpp:[[@LINE-2]]: error: racecheck: atomic write {{.*}} races with an atomic write: the scope is too narrow
// CHECK-NEXT: note: in kernel 'narrow_atomic', block (1, 0, 0)

// The block that waits starts first.
[[cxo::kernel]] void relaxed_flag(bool bug, slice<int> data) {
  if (my_block() == 1) {
    data[1] = 5;
    atomic_ref(data[0]).store(1, bug ? relaxed : release);
  } else {
    atomic_ref(data[0]).wait(0, acquire);
    data[2] = data[1];
  }
}
// CHECK: atomics.cpp:[[@LINE-3]]: error: racecheck: read {{.*}} races with a write
// CHECK: atomics.cpp:[[@LINE-8]]: note: the other write is by block (1, 0, 0)

[[cxo::kernel]] void spin_lock(bool bug, slice<int> data) {
  const std::atomic_ref lock(data[0]);
  for (int open = 0; !lock.compare_exchange_weak(open, 1, bug ? relaxed : acquire);)
    open = 0;
  data[1] = 1;
  lock.store(0, release);
}
// CHECK: atomics.cpp:[[@LINE-3]]: error: racecheck: write {{.*}} races with a write

// The last block to finish adds up what all the threads of all the blocks wrote.
template <bool AtReader> [[cxo::kernel]] void last_block(bool bug, slice<int> data) {
  data[1 + my_block() * 4 + me()] = 1;
  cxo::block::sync();
  bool last = false;
  if (me() == 0) {
    bug && !AtReader ? cxo::fence<scope::block>() : cxo::fence();
    last = atomic_ref(data[0]).fetch_add(1, relaxed) == 7;
    if (!bug || !AtReader)
      cxo::fence(acquire);
  }
  if (cxo::block::sync_any(last))
    for (unsigned block = 0; block < 8; ++block)
      data[40 + me()] += data[4 + block * 4 - me()];
}
// CHECK: atomics.cpp:[[@LINE-2]]: error: racecheck: read {{.*}} races with a write
// CHECK-NEXT: note: in kernel 'last_block<false>', block (7, 0, 0)
// CHECK-NEXT: atomics.cpp:[[@LINE-15]]: note: the other write is by block (0, 0, 0)
// CHECK: atomics.cpp:[[@LINE-5]]: error: racecheck: read {{.*}} races with a write
// CHECK-NEXT: note: in kernel 'last_block<true>', block (7, 0, 0)

// The same, where each thread fences its own writes before the barrier.
template <bool TooEarly> [[cxo::kernel]] void fence_first(bool bug, slice<int> data) {
  if (TooEarly)
    cxo::fence();
  data[1 + my_block() * 4 + me()] = 1;
  if (!bug || (!TooEarly && me() == 0))
    cxo::fence();
  cxo::block::sync();
  if (me() == 0 && atomic_ref(data[0]).fetch_add(1, relaxed) == 7) {
    cxo::fence();
    data[40] = data[2] + data[7];
  }
}
// CHECK: atomics.cpp:[[@LINE-3]]: error: racecheck: read {{.*}} races with a write
// CHECK-NEXT: note: in kernel 'fence_first<false>'
// CHECK: atomics.cpp:[[@LINE-5]]: error: racecheck: read {{.*}} races with a write
// CHECK-NEXT: note: in kernel 'fence_first<true>'

// A fence for the block acquires from its own block, whatever the scope of the release.
[[cxo::kernel]] void narrow_acquire(bool bug, slice<int> data) {
  if (my_block() == 0 && me() == 0) {
    data[1] = 5;
    atomic_ref(data[0]).store(1, release);
  } else if (my_block() == (bug ? 1 : 0) && me() == 1) {
    atomic_ref(data[0]).wait(0, relaxed);
    cxo::fence<scope::block>();
    data[2] = data[1];
  }
}
// CHECK: atomics.cpp:[[@LINE-3]]: error: racecheck: read {{.*}} races with a write
// CHECK: atomics.cpp:[[@LINE-9]]: note: the other write

[[cxo::kernel]] void after_release(bool bug, slice<int> data) {
  const atomic_ref<int, scope::block> flag(data[0]);
  if (me() == 0) {
    data[1] = 5;
    flag.store(1, release);
    data[2] = 6;
  } else {
    flag.wait(0, acquire);
    data[3] = data[bug ? 2 : 1];
  }
}
// CHECK: atomics.cpp:[[@LINE-3]]: error: racecheck: read {{.*}} races with a write
// CHECK: atomics.cpp:[[@LINE-7]]: note: the other write

// Without the sanitizer, this one never ends.
[[cxo::kernel]] void plain_spin(bool bug, slice<int> data) {
  if (me() == 1)
    *static_cast<volatile int *>(&data[0]) = 1;
  while (me() == 0 && !(bug ? data[0] : +*static_cast<volatile int *>(&data[0])))
    data[1] = 1;
}
// CHECK: atomics.cpp:[[@LINE-4]]: error: racecheck: atomic write {{.*}} races with a read
// CHECK: atomics.cpp:[[@LINE-4]]: note: the other read

[[cxo::kernel]] void spin_on_two(bool bug, slice<int> data) {
  if (me() == 1)
    data[1] = 1;
  while (bug && me() == 0 && !data[0] && !data[1]) {
  }
}
// CHECK: atomics.cpp:[[@LINE-4]]: error: racecheck: write {{.*}} races with a read

[[cxo::kernel]] void early_delete(bool bug, slice<int> data) {
  static cxo::shared_array<int *, 1> owned;
  if (me() == 0)
    owned[0] = new int(4);
  cxo::block::sync();
  data[me()] = *owned[0];
  if (atomic_ref(data[8]).fetch_add(1, bug ? relaxed : acq_rel) == 3)
    delete owned[0];
}
// CHECK: atomics.cpp:[[@LINE-2]]: error: racecheck: write {{.*}} a block of the device heap races with a read
// CHECK: atomics.cpp:[[@LINE-5]]: note: the other read

// CHECK: cxo: the sanitizer found 14 errors

int main(int argc, char **) {
  Planted test(argc);
  test.on_zeros<histogram>(300, 256);
  test.on_zeros<mixed>(2, 1);
  test.on_zeros<narrow_atomic>(2, 32);
  test.on_zeros<relaxed_flag>(2, 1);
  test.on_zeros<spin_lock>(100, 100);
  test.on_zeros<last_block<false>>(8, 4);
  test.on_zeros<last_block<true>>(8, 4);
  test.on_zeros<fence_first<false>>(8, 4);
  test.on_zeros<fence_first<true>>(8, 4);
  test.on_zeros<narrow_acquire>(2, 2);
  test.on_zeros<after_release>(1, 2);
  test.on_zeros<plain_spin>(1, 2);
  test.on_zeros<spin_on_two>(1, 2);
  test.on_zeros<early_delete>(1, 4);
}
