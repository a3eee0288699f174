// Asynchronous copies and mbarriers within a block.
// RUN: %cxx -O1 %s -o %t
// RUN: %run %t
// RUN: %cxx --device-opt=0 %s -o %t.plain
// RUN: %run %t.plain
#include "../Inputs/compare.hpp"

#include <cxo/copy_async.hpp>
#include <cxo/mbarrier.hpp>
#include <cxo/vec.hpp>

using namespace cxo;
using namespace test;

template <unsigned Bytes> void copies() {
  using T = vec<uint8_t, Bytes>;
  const std::vector<uint8_t> in =
      tabulate(128 * Bytes, [](unsigned j) { return uint8_t(hash(j)); });
  compare(
      "copy_async", shape(1, 64),
      [](unsigned i, slice<uint8_t> bytes) {
        static shared_array<T, 2, 64> staged;
        const slice<T> in = as_vectors<Bytes>(bytes);
        staged[1][i] = T::filled(0xee);
        copy_async(staged[0][i], in[i]);
        commit_copies();
        copy_async(staged[1][i], &in[64 + i], i % (Bytes + 1));
        commit_copies();
        wait_copy_groups<1>();
        const T own = staged[0][i];
        wait_copies();
        block::sync();
        return std::array{own, staged[1][63 - i]};
      },
      [&](unsigned i) {
        std::array<T, 2> wanted = {};
        std::memcpy(&wanted[0], &in[i * Bytes], Bytes);
        std::memcpy(&wanted[1], &in[(127 - i) * Bytes], (63 - i) % (Bytes + 1));
        return wanted;
      },
      in);
}

void tracked_copies() {
  compare(
      "copies that an mbarrier tracks", shape(1, 64),
      [](unsigned i, slice<unsigned> in) {
        static shared_array<unsigned, 2, 64> staged;
        static mbarrier_storage<2> storage;
        const mbarrier_array barriers(storage, 64);
        copy_async(staged[0][i], in[i]);
        track_copies(barriers[0]);
        barriers[0].arrive_and_wait();
        const unsigned first = staged[0][63 - i];
        copy_async(staged[1][i], in[64 + i]);
        arrive_after_copies(barriers[1]);
        barriers[1].wait_phase(0);
        return words(first, staged[1][63 - i]);
      },
      [](unsigned i) { return words(hash(63 - i), hash(127 - i)); }, tabulate(128, hash));
}

// One warp fills a ring of two slots, and another empties it.
void pipeline() {
  compare(
      "a pipeline", shape(3, 64),
      [](unsigned i) {
        static shared_array<unsigned, 2, 32> slots;
        static mbarrier_storage<2> full_storage, empty_storage;
        const mbarrier_array full(full_storage, 32), empty(empty_storage, 32);
        unsigned digest = 0;
        for (unsigned step = 0; step < 11; ++step) {
          const unsigned slot = step % 2, phase = step / 2;
          if (warp::rank() == 0) {
            empty[slot].wait_phase(phase + 1);
            slots[slot][warp::lane()] = i + step;
            full[slot].arrive();
          } else {
            while (!full[slot].try_wait_phase(phase)) {
            }
            digest = digest * 31 + slots[slot][31 - warp::lane()];
            empty[slot].arrive();
          }
        }
        return digest;
      },
      [](unsigned i) {
        unsigned digest = 0;
        for (unsigned step = 0; step < 11 && i % 64 >= 32; ++step)
          digest = digest * 31 + (i ^ 63) + step;
        return digest;
      });
}

void counts() {
  compare(
      "arrivals and bytes", shape(1, 1),
      [](unsigned) {
        static mbarrier_storage<> storage;
        const mbarrier_array barriers(storage, 4);
        const mbarrier barrier = barriers[0];
        const mbarrier_token first = barrier.arrive(3);
        const bool one_short = barrier.try_wait(first);
        barrier.arrive_and_drop();
        const bool all_four = barrier.try_wait(first);

        barrier.expect(100);
        barrier.arrive(2);
        const mbarrier_token second = barrier.arrive_and_expect(28);
        barrier.complete(127);
        const bool a_byte_short = barrier.try_wait(second);
        barrier.complete(1);
        barrier.wait(second);
        return words(one_short, all_four, a_byte_short, barrier.try_wait_phase(1),
                     barrier.try_wait_phase(2));
      },
      [](unsigned) { return words(false, true, false, true, false); });
}

void storage_used_again() {
  compare(
      "storage used again", shape(1, 96),
      [](unsigned i) {
        static shared_array<unsigned, 96> slots;
        static mbarrier_storage<> storage;
        unsigned sum = 0;
        for (unsigned threads = 32; threads <= 96; threads += 32) {
          const mbarrier_array barriers(storage, threads);
          if (i < threads) {
            slots[i] = i * threads;
            barriers[0].arrive_and_wait();
            sum += slots[threads - 1 - i];
          }
        }
        return sum;
      },
      [](unsigned i) {
        return (i < 32 ? (31 - i) * 32 : 0) + (i < 64 ? (63 - i) * 64 : 0) + (95 - i) * 96;
      });
}

int main() {
  copies<4>();
  copies<8>();
  copies<16>();
  tracked_copies();
  pipeline();
  counts();
  storage_used_again();
  return summary();
}
