// Races that barriers would prevent, each found with both lines and threads.
// RUN: %checked %s -o %t
// RUN: %exits 0 %t | count 0
// RUN: %exits 1 env CXO_SANITIZE=racecheck %t bug | FileCheck %s --implicit-check-not=error:
#include "Inputs/planted.hpp"

#include <cxo/cluster.hpp>
#include <cxo/copy_async.hpp>
#include <cxo/grid.hpp>
#include <cxo/mbarrier.hpp>

#include <algorithm>

using cxo::slice;

[[cxo::kernel]] void reverse(bool bug, slice<int> data) {
  static cxo::shared_array<int, 64> tile;
  tile[me()] = data[me()];
  if (!bug)
    cxo::block::sync();
  data[me()] = tile[63 - me()];
}
// CHECK: races.cpp:[[@LINE-5]]: error: racecheck: write of 4 bytes at offset 128 of the shared variable 'tile' races with a read
// CHECK-NEXT: races.cpp:[[@LINE-6]]: note: in kernel 'reverse', block (0, 0, 0), thread (32, 0, 0)
// CHECK-NEXT: races.cpp:[[@LINE-4]]: note: the other read is by block (0, 0, 0), thread (31, 0, 0)

[[cxo::kernel]] void reuse_tile(bool bug, slice<int> data) {
  static cxo::shared_array<int, 64> tile;
  for (int round = 0; round < 3; ++round) {
    tile[me()] = round;
    cxo::block::sync();
    data[me()] += tile[(me() + 1) % 64];
    if (!bug)
      cxo::block::sync();
  }
}
// CHECK: races.cpp:[[@LINE-7]]: error: racecheck: write {{.*}} 'tile' races with a read
// CHECK: races.cpp:[[@LINE-6]]: note: the other read

[[cxo::kernel]] void same_element(bool bug, slice<int> data) {
  data[bug ? my_block() : my_block() * 4 + me()] = 1;
}
// CHECK: races.cpp:[[@LINE-2]]: error: racecheck: write of 4 bytes at offset 0 of the buffer 'data' races with a write
// CHECK-NEXT: note: in kernel 'same_element', block (0, 0, 0), thread (1, 0, 0)
// CHECK-NEXT: races.cpp:[[@LINE-4]]: note: the other write is by block (0, 0, 0), thread (0, 0, 0)

[[cxo::kernel]] void across_blocks(bool bug, slice<int> data) {
  const unsigned own = my_block() * 8 + me();
  data[own] = 1;
  if (bug)
    cxo::block::sync();
  else
    cxo::grid::sync();
  if (own == 13 && data[2] != 1)
    data[own] = 2;
}
// CHECK: races.cpp:[[@LINE-3]]: error: racecheck: read of 4 bytes at offset 8 of the buffer 'data'
// CHECK-NEXT: note: in kernel 'across_blocks', block (0, 1, 0), thread (1, 1, 0)
// CHECK-NEXT: races.cpp:[[@LINE-10]]: note: the other write is by block (0, 0, 0), thread (2, 0, 0)

// A shuffle makes lanes wait, but does not order their accesses.
[[cxo::kernel]] void lockstep(bool bug, slice<int> data) {
  static cxo::shared_array<int, 32> lanes;
  lanes[me()] = 1;
  if (bug)
    data[me()] = cxo::warp::shuffle(1, 0);
  else
    cxo::warp::sync();
  data[me()] = lanes[me() ^ 1];
}
// CHECK: races.cpp:[[@LINE-2]]: error: racecheck: read {{.*}} 'lanes' races with a write
// CHECK: races.cpp:[[@LINE-8]]: note: the other write

[[cxo::kernel]] void half_warp(bool bug, slice<int> data) {
  static cxo::shared_array<int, 32> lanes;
  lanes[me()] = 1;
  cxo::warp::sync(me() < 16 ? 0xffff : 0xffff0000);
  if (me() >= 16)
    data[me()] = lanes[me() ^ (bug ? 16 : 8)];
}
// CHECK: races.cpp:[[@LINE-2]]: error: racecheck: read {{.*}} 'lanes' races with a write
// CHECK: races.cpp:[[@LINE-6]]: note: the other write

// All the threads read; the writer's own warp has finished, and the other may not have.
[[cxo::kernel]] void many_readers(bool bug, slice<int> data) {
  data[me() + 1] = data[0];
  if (bug)
    cxo::warp::sync();
  else
    cxo::block::sync();
  if (me() == 63)
    data[0] = 1;
}
// CHECK: races.cpp:[[@LINE-2]]: error: racecheck: write {{.*}} races with a read
// CHECK: races.cpp:[[@LINE-9]]: note: the other read

struct Flags {
  unsigned low : 4, high : 4;
  unsigned char bytes[3];
};

// Neighbouring bytes are separate, and neighbouring bit-fields are not.
[[cxo::kernel]] void bit_fields(bool bug, slice<Flags> flags) {
  flags[0].bytes[me()] = 1;
  if (me() == 0)
    flags[0].low = 1;
  if (me() == 2)
    flags[bug ? 0 : 1].high = 1;
}
// CHECK: races.cpp:[[@LINE-2]]: error: racecheck: read of 1 byte at offset 0 of the buffer 'flags'
// CHECK: races.cpp:[[@LINE-5]]: note: the other write

[[cxo::kernel]] void in_library(bool bug, slice<int> data) {
  if (me() == 0)
    std::sort(data.begin(), data.begin() + 32, [](int a, int b) { return a > b; });
  else
    std::fill(data.begin() + (bug ? 31 : 32), data.end(), 7);
}
// CHECK: races.cpp:[[@LINE-2]]: error: racecheck: write of 4 bytes at offset 124 {{.*}} races with a
// CHECK: races.cpp:[[@LINE-5]]: note: the other

[[cxo::kernel]] void dynamic(bool bug, slice<int> data) {
  const slice<int> tile = cxo::dynamic_shared<int>();
  if (me() == 0)
    __builtin_memset(tile.data(), 0, 128);
  if (!bug)
    cxo::block::sync();
  data[me()] = tile[me()];
}
// CHECK: races.cpp:[[@LINE-2]]: error: racecheck: read of 4 bytes at offset 4 of dynamic shared memory
// CHECK: races.cpp:[[@LINE-6]]: note: the other write

[[cxo::kernel]] void named(bool bug, slice<int> data) {
  static cxo::shared_array<int, 32> box;
  const cxo::named_barrier full(1, 64), empty(2, 64);
  for (int round = 0; round < 3; ++round) {
    if (me() < 32) {
      if (bug)
        full.arrive();
      box[me()] = round;
      if (!bug)
        full.arrive();
      empty.arrive_and_wait();
    } else {
      full.arrive_and_wait();
      data[me()] += box[me() - 32];
      empty.arrive();
    }
  }
}
// CHECK: races.cpp:[[@LINE-5]]: error: racecheck: read {{.*}} 'box' races with a write
// CHECK: races.cpp:[[@LINE-12]]: note: the other write

[[cxo::kernel]] void no_hand_back(bool bug, slice<int> data) {
  static cxo::shared_array<int, 1> box;
  static cxo::mbarrier_storage<2> storage;
  const cxo::mbarrier_array barriers(storage, 1);
  for (unsigned round = 0; round < 3; ++round) {
    if (me() == 0) {
      box[0] = 1;
      barriers[0].arrive();
      barriers[1].wait_phase(round);
    } else {
      barriers[0].wait_phase(round);
      if (bug)
        barriers[1].arrive();
      data[0] += box[0];
      if (!bug)
        barriers[1].arrive();
    }
  }
}
// CHECK: races.cpp:[[@LINE-13]]: error: racecheck: write {{.*}} 'box' races with a read
// CHECK: races.cpp:[[@LINE-7]]: note: the other read

[[cxo::kernel, cxo::cluster_dims(2)]] void split_barrier(bool bug, slice<int> data) {
  static cxo::shared_array<int, 8> own;
  if (bug)
    cxo::cluster::arrive();
  own[me()] = 1;
  if (!bug)
    cxo::cluster::arrive();
  cxo::cluster::wait();
  data[my_block() * 8 + me()] = *cxo::cluster::map_shared(&own[me()], my_block() % 2 ^ 1);
  cxo::cluster::sync();
}
// CHECK: races.cpp:[[@LINE-3]]: error: racecheck: read {{.*}} 'own' races with a write
// CHECK-NEXT: note: in kernel 'split_barrier', block (1, 0, 0)
// CHECK-NEXT: races.cpp:[[@LINE-9]]: note: the other write is by block (0, 0, 0)

// Here the visit happens to come before the end of the block that is visited.
[[cxo::kernel, cxo::cluster_dims(2)]] void early_exit(bool bug, slice<int> data) {
  static cxo::shared_array<int, 1> own;
  own[0] = 1;
  cxo::cluster::sync();
  if (my_block() == 1)
    data[0] = *cxo::cluster::map_shared(&own[0], 0);
  if (!bug)
    cxo::cluster::sync();
}
// CHECK: races.cpp:[[@LINE-4]]: error: racecheck: read at offset 0 of the shared variable 'own' races with the end of the block that holds it

[[cxo::kernel, cxo::cluster_dims(2)]] void relaxed_arrival(bool bug, slice<int> data) {
  data[my_block()] = 1;
  if (!bug)
    cxo::fence<cxo::scope::cluster>();
  cxo::cluster::arrive_relaxed();
  cxo::cluster::wait();
  data[2 + my_block()] = data[my_block() ^ 1];
}
// CHECK: races.cpp:[[@LINE-2]]: error: racecheck: read {{.*}} races with a write
// CHECK: races.cpp:[[@LINE-8]]: note: the other write

[[cxo::kernel]] void one_group_early(bool bug, slice<int> data) {
  static cxo::shared_array<int, 2> staged;
  for (int &each : staged) {
    cxo::copy_async(each, data[0]);
    cxo::commit_copies();
  }
  cxo::wait_copy_groups<1>();
  data[1] = staged[bug];
}
// CHECK: races.cpp:[[@LINE-2]]: error: racecheck: read of 4 bytes at offset 4 {{.*}} nothing has waited for the copy
// CHECK: races.cpp:[[@LINE-7]]: note: the other write

[[cxo::kernel]] void wait_after_barrier(bool bug, slice<int> data) {
  static cxo::shared_array<int, 1> staged;
  if (me() == 1)
    cxo::copy_async(staged[0], data[0]);
  if (!bug)
    cxo::wait_copies();
  cxo::block::sync();
  cxo::wait_copies();
  data[1 + me()] = staged[0];
}
// CHECK: races.cpp:[[@LINE-2]]: error: racecheck: read {{.*}} 'staged' races with a write
// CHECK: races.cpp:[[@LINE-8]]: note: the other write is by block (0, 0, 0), thread (1, 0, 0)

cxo::device_global<int> total;

[[cxo::kernel]] void global_variable(bool bug, slice<int>) {
  if (bug || me() == 0)
    total = 1;
}
// CHECK: races.cpp:[[@LINE-2]]: error: racecheck: write {{.*}} the variable 'total' races with a write

// CHECK: cxo: the sanitizer found 18 errors

int main(int argc, char **) {
  Planted test(argc);
  auto data = test.zeros(128);
  auto flags = cxo::buffer<Flags>::zeroed(test.stream, 2);
  test.run<reverse>(shape(1, 64), data);
  test.run<reuse_tile>(shape(1, 64), data);
  test.run<same_element>(shape(8, 4), data);
  test.run<across_blocks>({.grid = {1, 2}, .block = {4, 2}}, data);
  test.run<lockstep>(shape(1, 32), data);
  test.run<half_warp>(shape(1, 32), data);
  test.run<many_readers>(shape(1, 64), data);
  test.run<bit_fields>(shape(1, 3), flags);
  test.run<in_library>(shape(1, 2), data);
  test.run<dynamic>({.grid = {1}, .block = {32}, .shared_bytes = 128}, data);
  test.run<named>(shape(1, 64), data);
  test.run<no_hand_back>(shape(1, 2), data);
  test.run<split_barrier>(shape(4, 8), data);
  test.run<early_exit>(shape(2, 1), data);
  test.run<relaxed_arrival>(shape(2, 1), data);
  test.run<one_group_early>(shape(1, 1), data);
  test.run<wait_after_barrier>(shape(1, 2), data);
  test.run<global_variable>(shape(1, 2), data);
}
