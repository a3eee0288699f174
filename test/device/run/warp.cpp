// Shuffles, votes, matches and elections, in whole warps and under masks.
// RUN: %cxx -O1 %s -o %t
// RUN: %run %t
// RUN: %cxx --device-opt=0 %s -o %t.plain
// RUN: %run %t.plain
#include "../Inputs/compare.hpp"

#include <bit>

using namespace cxo;
using namespace test;

template <class T> T value_of(unsigned i) {
  if constexpr (std::is_arithmetic_v<T>) {
    return static_cast<T>(hash64(i));
  } else {
    T value;
    for (unsigned j = 0; j < value.size(); ++j)
      value[j] = value_of<typename T::value_type>(i * 64 + j);
    return value;
  }
}

template <class T> void shuffles() {
  compare(
      "shuffles of " + std::to_string(sizeof(T)) + " bytes", shape(40, 64),
      [](unsigned i) {
        const T mine = value_of<T>(i);
        const unsigned by = i / 64;
        return std::array{warp::shuffle(mine, hash(i)), warp::shuffle_up(mine, by),
                          warp::shuffle_down(mine, by), warp::shuffle_xor(mine, by)};
      },
      [](unsigned i) {
        const unsigned by = i / 64 % 32, lane = i % 32;
        return std::array{value_of<T>(i - lane + hash(i) % 32),
                          value_of<T>(lane >= by ? i - by : i),
                          value_of<T>(lane + by < 32 ? i + by : i), value_of<T>(i ^ by)};
      });
}

// The lanes among `lanes` of thread i's warp whose thread satisfies `holds`.
lane_mask lanes_where(unsigned i, lane_mask lanes, auto holds) {
  lane_mask found = 0;
  for (unsigned lane = 0; lane < 32; ++lane)
    found |= lane_mask{holds(i / 32 * 32 + lane)} << lane;
  return found & lanes;
}

// The first warps stay whole, and the others split in two at random.
constexpr lane_mask side_of(unsigned i) {
  const lane_mask some = i < 128 ? warp::all_lanes : hash(i / 32);
  return some >> i % 32 & 1 ? some : ~some;
}
constexpr bool vote_of(unsigned i) { return i / 32 % 4 < 2 ? i / 32 % 2 : hash(i) % 2; }
constexpr uint64_t key_of(unsigned i) { return i / 32 % 2 ? 7 : uint64_t{hash(i) % 3} << 40; }

void votes() {
  compare(
      "votes and matches", shape(4, 128),
      [](unsigned i) {
        const lane_mask lanes = side_of(i);
        const auto small = static_cast<uint8_t>(key_of(i) >> 40);
        return words(warp::ballot(vote_of(i), lanes), warp::all(vote_of(i), lanes),
                     warp::any(vote_of(i), lanes), warp::match_any(key_of(i), lanes),
                     warp::match_any(small, lanes), warp::match_all(key_of(i), lanes),
                     warp::match_all(static_cast<float>(small), lanes),
                     std::popcount(warp::ballot(warp::elect(lanes), lanes)),
                     warp::shuffle(i, std::countr_zero(lanes), lanes));
      },
      [](unsigned i) {
        const lane_mask lanes = side_of(i), yes = lanes_where(i, lanes, vote_of);
        const lane_mask equal =
            lanes_where(i, lanes, [&](unsigned j) { return key_of(j) == key_of(i); });
        return words(yes, yes == lanes, yes != 0, equal, equal, equal == lanes, equal == lanes, 1,
                     i / 32 * 32 + std::countr_zero(lanes));
      });
}

void absent_lanes() {
  compare(
      "a short warp, some of which has returned", shape(1, 50),
      [](unsigned i) { return i % 5 == 0 ? 0 : warp::ballot(true); },
      [](unsigned i) {
        return i % 5 == 0 ? 0 : lanes_where(i, ~0U, [](unsigned j) { return j < 50 && j % 5; });
      });
}

void sync_from_two_branches() {
  compare(
      "warp::sync", shape(2, 64),
      [](unsigned i) {
        static shared_array<unsigned, 64> slots;
        if (i % 2) {
          slots[i % 64] = i;
          warp::sync();
        } else {
          slots[i % 64] = hash(i);
          warp::sync();
        }
        return slots[i % 64 ^ 1];
      },
      [](unsigned i) { return i % 2 ? hash(i ^ 1) : i ^ 1; });
}

int main() {
  shuffles<uint8_t>();
  shuffles<float>();
  shuffles<double>();
  shuffles<std::array<uint8_t, 7>>();
  shuffles<std::array<uint64_t, 5>>();
  votes();
  absent_lanes();
  sync_from_two_branches();
  return summary();
}
