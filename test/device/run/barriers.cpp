// Ranks and sizes in a launch of three dimensions, and the barriers of blocks and grids.
// RUN: %cxx -O1 %s -o %t
// RUN: %run %t
// RUN: %cxx --device-opt=0 %s -o %t.plain
// RUN: %run %t.plain
#include "../Inputs/compare.hpp"

#include <cxo/group.hpp>
#include <cxo/warpgroup.hpp>

using namespace cxo;
using namespace test;

void indices() {
  compare(
      "indices", {.grid = {2, 3, 2}, .block = {10, 5, 3}},
      [](unsigned) {
        const dim3 t = thread::id(), b = block::id();
        return words(t.x, t.y, t.z, b.x, b.y, b.z, block::size(), grid::size(), warp::rank(),
                     warp::lane(), warp::lanes_below(), warp::lanes_above(), warpgroup::rank(),
                     block_group().rank(), grid_group().rank(), grid_group().size());
      },
      [](unsigned i) {
        const unsigned t = i % 150, b = i / 150, lane = t % 32;
        return words(t % 10, t / 10 % 5, t / 50, b % 2, b / 2 % 3, b / 6, 150, 12, t / 32, lane,
                     (1ULL << lane) - 1, ~0ULL << (lane + 1), t / 128, t, i, 1800);
      });
}

void block_barriers() {
  for (const unsigned n : {1, 33, 1024})
    compare(
        "sync", shape(3, n),
        [](unsigned i) {
          static shared_array<unsigned, 1024> ring;
          const unsigned t = thread::rank();
          for (unsigned step = 0; step < 5; ++step) {
            ring[t] = i;
            block::sync();
            i = ring[(t + 7) % block::size()];
            block_group().sync();
          }
          return words(i, block::sync_count(t % 3 == 0), block::sync_all(t != 32),
                       block::sync_any(t == 40));
        },
        [&](unsigned i) { return words(i / n * n + (i + 35) % n, (n + 2) / 3, n <= 32, n > 40); });
}

// The first warp feeds the second, while the third takes no part.
void named_barriers() {
  compare(
      "named_barrier", shape(2, 96),
      [](unsigned) {
        static shared_array<unsigned, 32> slot;
        const named_barrier full(1, 64), empty(15, 64);
        unsigned sum = 0;
        for (unsigned round = 0; round < 10; ++round) {
          if (warp::rank() == 0) {
            slot[warp::lane()] = round * warp::lane();
            full.arrive();
            empty.arrive_and_wait();
          } else if (warp::rank() == 1) {
            full.arrive_and_wait();
            sum += slot[31 - warp::lane()];
            empty.arrive();
          }
        }
        return sum;
      },
      [](unsigned i) { return i % 96 / 32 == 1 ? 45 * (31 - i % 32) : 0; });
}

void grid_barrier() {
  compare(
      "grid::sync", {.grid = {5, 2}, .block = {50}},
      [](unsigned i, slice<unsigned> ring) {
        unsigned held = i;
        for (unsigned step = 0; step < 9; ++step) {
          ring[i] = held;
          grid::sync();
          held = ring[(i + 71) % ring.size()];
          grid_group().sync();
        }
        return held;
      },
      [](unsigned i) { return (i + 9 * 71) % 500; }, std::vector<unsigned>(500));
}

int main() {
  indices();
  block_barriers();
  named_barriers();
  grid_barrier();
  return summary();
}
