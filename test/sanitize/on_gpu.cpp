// Each tool of compute-sanitizer finds its bug, at the user's line.
// REQUIRES: gpu
// RUN: cp %s %t.cpp
// RUN: %exits 1 %cxo sanitize %t.cpp --tool memcheck -- memory | FileCheck %s --check-prefix=MEMORY
// RUN: %exits 1 %cxo sanitize %t.cpp --tool racecheck -- race | FileCheck %s --check-prefix=RACE
// RUN: %exits 1 %cxo sanitize %t.cpp --tool initcheck -- init | FileCheck %s --check-prefix=INIT
// RUN: %exits 1 %cxo sanitize %t.cpp --tool synccheck -- sync | FileCheck %s --check-prefix=SYNC
// RUN: %exits 0 %cxo sanitize %t.cpp --tool initcheck
#include <cxo/cxo.hpp>

#include <cstdio>
#include <string_view>

[[cxo::kernel]] void off_by_one(bool bug, int *out, unsigned size) {
  if (const unsigned i = cxo::thread::rank(); i < size + bug)
    out[i] = 1;
}
// MEMORY: Invalid __global__ write of size 4 bytes
// MEMORY-NEXT: at off_by_one({{.*}}.cpp:[[@LINE-3]]

[[cxo::kernel]] void reverse(bool bug, cxo::slice<int> data) {
  static cxo::shared_array<int, 64> tile;
  const unsigned me = cxo::thread::rank();
  tile[me] = data[me];
  if (!bug)
    cxo::block::sync();
  data[me] = tile[63 - me];
}
// RACE: Write access at reverse({{.*}}.cpp:[[@LINE-5]]
// RACE-NEXT: Read access at reverse({{.*}}.cpp:[[@LINE-3]]

[[cxo::kernel]] void accumulate(cxo::slice<int> sums) { sums[cxo::thread::rank()] += 1; }
// INIT: Uninitialized __global__ memory read of size 4 bytes
// INIT-NEXT: at accumulate({{.*}}.cpp:[[@LINE-2]]

[[cxo::kernel]] void wrong_mask(unsigned lanes) { cxo::warp::sync(lanes); }
// SYNC: Barrier error detected. Invalid arguments
// SYNC-NEXT: at wrong_mask({{.*}}.cpp:[[@LINE-2]]

int main(int argc, char **argv) try {
  const std::string_view bug = argc > 1 ? argv[1] : "";
  const cxo::launch_config block = {.block = {64}};
  cxo::stream stream;
  auto few = cxo::buffer<int>::zeroed(stream, 50), data = cxo::buffer<int>::zeroed(stream, 64);
  auto fresh = cxo::buffer<int>::uninitialized(stream, 64);
  cxo::launch<off_by_one>(stream, block, bug == "memory", few.data(), 50U);
  cxo::launch<reverse>(stream, block, bug == "race", data);
  cxo::launch<accumulate>(stream, block, bug == "init" ? fresh : data);
  cxo::launch<wrong_mask>(stream, block, bug == "sync" ? 0xffffU : ~0U);
  stream.sync();
} catch (const cxo::error &failure) {
  std::puts(failure.what());
}
