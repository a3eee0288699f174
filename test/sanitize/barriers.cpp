// Divergent barriers are findings, also where the program catches the fault or there is none.
// RUN: %checked %s -o %t
// RUN: %exits 0 %t | count 0
// RUN: %exits 1 env CXO_SANITIZE=synccheck %t bug | FileCheck %s --implicit-check-not=error:
// RUN: %exits 0 env CXO_SANITIZE=memcheck %t bug | FileCheck %s --check-prefix=OTHER --implicit-check-not=error:
// OTHER: stopped: early_return
#include "Inputs/planted.hpp"

#include <cxo/grid.hpp>
#include <cxo/mbarrier.hpp>

using cxo::slice;

[[cxo::kernel]] void early_return(bool bug, slice<int>) {
  if (bug && me() >= 50)
    return;
  cxo::block::sync();
}
// CHECK: barriers.cpp:[[@LINE-2]]: error: synccheck: only 50 of the block's 64 threads reach this barrier; the others have returned
// CHECK-NEXT: barriers.cpp:[[@LINE-3]]: note: in kernel 'early_return', block (0, 0, 0), thread (0, 0, 0)

[[cxo::kernel]] void split_warp(bool bug, slice<int>) {
  if (bug && me() % 2 == 0)
    cxo::block::sync();
  else
    cxo::block::sync_count(true);
}
// CHECK: barriers.cpp:[[@LINE-4]]: error: synccheck: only some of the block's threads reach this barrier; others are at the one at {{.*}}barriers.cpp:[[@LINE-2]]

// Whole warps get through this without the sanitizer.
[[cxo::kernel]] void split_block(bool bug, slice<int>) {
  if (bug && me() < 32)
    cxo::block::sync();
  else
    cxo::block::sync_count(true);
}
// CHECK: barriers.cpp:[[@LINE-2]]: error: synccheck: the block's threads wait at different barriers
// CHECK-NEXT: note: in kernel 'split_block', block (0, 0, 0), thread (32, 0, 0)
// CHECK-NEXT: barriers.cpp:[[@LINE-6]]: note: block (0, 0, 0), thread (0, 0, 0) waits at this one

[[cxo::kernel]] void wrong_mask(bool bug, slice<int> data) {
  if (me() < 16)
    data[me()] = cxo::warp::shuffle(1, 0, bug ? cxo::warp::all_lanes : 0xffff);
  cxo::block::sync();
}
// CHECK: barriers.cpp:[[@LINE-3]]: error: synccheck: 16 of the lanes that this call waits for never make it

[[cxo::kernel]] void two_counts(bool bug, slice<int>) {
  if (me() < 32)
    cxo::named_barrier(1, bug ? 96 : 64).arrive();
  else
    cxo::named_barrier(1, 64).arrive_and_wait();
}
// CHECK: barriers.cpp:[[@LINE-2]]: error: synccheck: named barrier 1 is for 64 threads here, and for 96 in another warp
// CHECK: barriers.cpp:[[@LINE-5]]: note: block (0, 0, 0), thread (0, 0, 0) arrives here

// The wait that follows is no second finding, also when the kernel runs again.
[[cxo::kernel]] void larger_count(bool bug, slice<int>) {
  if (me() < 32)
    cxo::named_barrier(1, 64).arrive_and_wait();
  else
    cxo::named_barrier(1, bug ? 96 : 64).arrive_and_wait();
}
// CHECK: barriers.cpp:[[@LINE-2]]: error: synccheck: named barrier 1 is for 96 threads here
// CHECK-COUNT-2: stopped: larger_count

[[cxo::kernel]] void one_block_less(bool bug, slice<int>) {
  if (!bug || my_block() != 2)
    cxo::grid::sync();
}
// CHECK: barriers.cpp:[[@LINE-2]]: error: synccheck: only 16 of the grid's 24 threads reach this barrier

[[cxo::kernel]] void one_arrival_less(bool bug, slice<int>) {
  static cxo::mbarrier_storage<> storage;
  const cxo::mbarrier_array barriers(storage, 8 + bug);
  barriers[0].arrive_and_wait();
}
// CHECK: barriers.cpp:[[@LINE-2]]: error: synccheck: this mbarrier's phase never ends

// A kernel's own checks are for the program to handle.
[[cxo::kernel]] void checked_index(bool bug, slice<int> data) { data[63 + bug] = 1; }
// CHECK: stopped: checked_index
// CHECK-NEXT: cxo: the sanitizer found 8 errors

int main(int argc, char **) {
  Planted test(argc);
  test.on_zeros<early_return>(1, 64);
  test.on_zeros<split_warp>(1, 64);
  test.on_zeros<split_block>(1, 64);
  test.on_zeros<wrong_mask>(1, 32);
  test.on_zeros<two_counts>(1, 64);
  test.on_zeros<larger_count>(1, 64);
  test.on_zeros<larger_count>(1, 64);
  test.on_zeros<one_block_less>(3, 8);
  test.on_zeros<one_arrival_less>(1, 8);
  test.on_zeros<checked_index>(1, 1);
}
