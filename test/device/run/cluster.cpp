// Clusters: indices, the barrier, and other blocks' shared memory and mbarriers.
// RUN: %cxx -O1 %s -o %t
// RUN: %run %t
// RUN: %cxx --device-opt=0 %s -o %t.plain
// RUN: %run %t.plain
#include "../Inputs/compare.hpp"

#include <cxo/group.hpp>
#include <cxo/mbarrier.hpp>
#include <cxo/store_async.hpp>
#include <cxo/vec.hpp>

using namespace cxo;
using namespace test;

void indices() {
  compare(
      "indices", {.grid = {4, 6, 2}, .block = {3}, .cluster = {2, 2, 2}},
      [](unsigned) {
        const dim3 id = cluster::id(), dim = cluster::dim(), grid = cluster::grid_dim(),
                   in = cluster::block_id();
        return words(id.x, id.y, id.z, dim.x, dim.y, dim.z, grid.x, grid.y, grid.z, in.x, in.y,
                     in.z, cluster::size(), cluster::block_rank(), cluster_group().size(),
                     cluster_group().rank());
      },
      [](unsigned i) {
        const unsigned x = i / 3 % 4, y = i / 12 % 6, z = i / 72, rank = x % 2 + y % 2 * 2 + z * 4;
        return words(x / 2, y / 2, 0, 2, 2, 2, 2, 3, 1, x % 2, y % 2, z, 8, rank, 24,
                     rank * 3 + i % 3);
      });
  compare(
      "no cluster", shape(3, 1),
      [](unsigned) { return words(cluster::size(), cluster::block_rank(), cluster::id().x); },
      [](unsigned i) { return words(1, 0, i); });
}

[[cxo::kernel, cxo::cluster_dims(4)]] void count_in_first_block(slice<unsigned> totals) {
  static shared_array<unsigned, 1> total;
  if (thread::rank() == 0)
    total[0] = 0;
  cluster::sync();
  atomic_ref<unsigned, scope::cluster>(*cluster::map_shared(total.data(), 0)) += block::id().x;
  fence<scope::cluster>();
  cluster_group().sync();
  if (cluster_group().rank() == 0)
    totals[cluster::id().x] = total[0];
}

void distributed_memory() {
  compare(
      "map_shared", {.grid = {8}, .block = {40}, .shared_bytes = 160, .cluster = {4}},
      [](unsigned i) {
        static shared_array<unsigned, 40> fixed;
        const slice<unsigned> dynamic = dynamic_shared<unsigned>();
        const unsigned t = thread::rank(), next = (cluster::block_rank() + 1) % 4;
        fixed[t] = i;
        cluster::arrive();
        cluster::wait();
        const unsigned read = cluster::map_shared(fixed.elements(), next)[39 - t];
        cluster::map_shared(dynamic, next)[t] = i;
        cluster::sync();
        const unsigned written = dynamic[t];
        cluster::arrive_relaxed();
        cluster::wait();
        return words(read, written);
      },
      [](unsigned i) {
        const unsigned first = i / 160 * 160, t = i % 40;
        return words(first + (i / 40 + 1) % 4 * 40 + 39 - t, first + (i + 120) % 160);
      });

  auto totals = upload(std::vector<unsigned>(3));
  launch<count_in_first_block>(queue(), shape(12, 50), totals);
  expect_each("cluster_dims", totals.to_vector(queue()),
              [](unsigned c) { return 50 * (16 * c + 6); });
}

void remote_barriers() {
  compare(
      "arrive_at", {.grid = {6}, .block = {32}, .cluster = {3}},
      [](unsigned i) {
        static shared_array<unsigned, 32> inbox;
        static mbarrier_storage<2, scope::cluster> storage;
        const mbarrier_array barriers(storage, 32);
        const unsigned next = (cluster::block_rank() + 1) % 3;
        cluster::map_shared(inbox.elements(), next)[thread::rank()] = i;
        barriers[0].arrive_at(next);
        barriers[0].wait_phase(0);
        barriers[1].arrive_and_expect_at(next, 4);
        barriers[1].complete(4);
        barriers[1].wait_phase(0);
        return inbox[31 - thread::rank()];
      },
      [](unsigned i) { return i / 96 * 96 + ((i + 64) % 96 ^ 31); });
}

void sent_values() {
  compare(
      "store_async and reduce_async", {.grid = {6}, .block = {32}, .cluster = {3}},
      [](unsigned i) {
        using enum reduction_op;
        static shared_array<unsigned, 32> narrow;
        static shared_array<uint64_t, 33> wide;
        static shared_array<vec<unsigned, 4>, 32> quads;
        static shared_array<int, 3> totals;
        static shared_array<unsigned, 2> counts;
        static mbarrier_storage<1, scope::cluster> storage;
        const unsigned t = thread::rank(), next = (cluster::block_rank() + 1) % 3;
        if (t == 0)
          wide[32] = totals[0] = totals[1] = totals[2] =
              static_cast<int>(counts[0] = counts[1] = 0);
        const mbarrier_array barriers(storage, 32);
        const mbarrier came = barriers[0];
        cluster::store_async(next, narrow[t], i, came);
        cluster::store_async(next, wide[t], uint64_t{i} << 32, came);
        cluster::store_async(next, quads[t], {i, i + 1, i + 2, i + 3}, came);
        cluster::reduce_async<add>(next, wide[32], uint64_t{t} << 32, came);
        cluster::reduce_async<min>(next, totals[0], 5 - static_cast<int>(t), came);
        cluster::reduce_async<max>(next, totals[1], 5 - static_cast<int>(t), came);
        cluster::reduce_async<bit_or>(next, totals[2], static_cast<int>(t), came);
        cluster::reduce_async<increment>(next, counts[0], 9, came);
        cluster::reduce_async<decrement>(next, counts[1], 9, came);
        came.arrive_and_expect(56);
        came.wait_phase(0);
        return words(narrow[31 - t], wide[31 - t] >> 32, quads[31 - t][0], quads[31 - t][3],
                     wide[32] >> 32, totals[0], totals[1], totals[2], counts[0], counts[1]);
      },
      [](unsigned i) {
        const unsigned from = i / 96 * 96 + ((i + 64) % 96 ^ 31);
        return words(from, from, from, from + 3, 496, -26, 5, 31, 2, 8);
      });
}

int main() {
  indices();
  distributed_memory();
  remote_barriers();
  sent_values();
  return summary();
}
