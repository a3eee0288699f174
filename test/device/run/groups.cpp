// Groups of lanes, and reductions and scans over groups, warps and blocks.
// RUN: %cxx -O1 %s -o %t
// RUN: %run %t
#include "../Inputs/compare.hpp"

#include <cxo/reduce.hpp>

#include <algorithm>
#include <bit>

using namespace cxo;
using namespace test;

// The map x -> a * x + b. Composing them is associative, and shows any change of order.
using affine = std::array<uint32_t, 2>;
constexpr auto compose = [](affine f, affine g) { return affine{g[0] * f[0], g[0] * f[1] + g[1]}; };
constexpr affine map_of(unsigned i) { return {hash(i) | 1, hash(~i)}; }
constexpr affine initial = {3, 5};

// The reduction, and thread i's two scans, over the threads `members`.
std::array<affine, 3> folds(const std::vector<unsigned> &members, unsigned i) {
  std::array<affine, 3> result = {affine{1, 0}, affine{1, 0}, initial};
  for (const unsigned j : members) {
    result[0] = compose(result[0], map_of(j));
    if (j <= i)
      result[1] = compose(result[1], map_of(j));
    if (j < i)
      result[2] = compose(result[2], map_of(j));
  }
  return result;
}

std::vector<unsigned> run_of(unsigned first, unsigned count) {
  return tabulate(count, [&](unsigned j) { return first + j; });
}

template <class Make, class Members> void group(const std::string &name, Make make, Members of) {
  compare(
      name + " folds", shape(2, 64),
      [make](unsigned i) {
        const auto g = make(i);
        return std::array{g.reduce(map_of(i), compose), g.inclusive_scan(map_of(i), compose),
                          g.exclusive_scan(map_of(i), initial, compose)};
      },
      [&](unsigned i) { return folds(of(i), i); });
  compare(
      name, shape(2, 64),
      [make](unsigned i) {
        const auto g = make(i);
        g.sync();
        return words(g.size(), g.rank(), g.shuffle(i, 5), g.shuffle_up(i, 2), g.shuffle_down(i, 3),
                     g.ballot(i % 3 == 0), g.match_any(i % 3), g.any(i % 3 == 0), g.all(i % 3 != 0),
                     g.match_all(i / 4), g.reduce(i), g.reduce(unsigned{g.elect()}));
      },
      [&](unsigned i) {
        const std::vector<unsigned> m = of(i);
        const unsigned n = m.size(), rank = std::ranges::find(m, i) - m.begin();
        unsigned thirds = 0, equal = 0, sum = 0;
        for (unsigned r = 0; r < n; ++r) {
          thirds |= unsigned{m[r] % 3 == 0} << r;
          equal |= unsigned{m[r] % 3 == i % 3} << r;
          sum += m[r];
        }
        return words(n, rank, m[5 % n], rank >= 2 ? m[rank - 2] : i, rank + 3 < n ? m[rank + 3] : i,
                     thirds, equal, thirds != 0, thirds == 0, m.front() / 4 == m.back() / 4, sum,
                     1);
      });
}

template <unsigned Size> void subwarps() {
  group(
      "subwarp<" + std::to_string(Size) + ">", [](unsigned) { return subwarp<Size>(); },
      [](unsigned i) { return run_of(i / Size * Size, Size); });
  compare(
      "subwarp::shuffle_xor", shape(1, 64),
      [](unsigned i) { return words(subwarp<Size>().shuffle_xor(i, 5), subwarp<Size>().index()); },
      [](unsigned i) { return words(i ^ 5 % Size, i / Size); });
}

void lane_groups() {
  group(
      "partition", [](unsigned i) { return lane_group(warp::all_lanes).partition(hash(i) % 3); },
      [](unsigned i) {
        std::vector<unsigned> members = run_of(i / 32 * 32, 32);
        std::erase_if(members, [&](unsigned j) { return hash(j) % 3 != hash(i) % 3; });
        return members;
      });

  // However the lanes happen to be grouped, each must get a ticket of its own.
  auto tickets = results(
      shape(3, 96),
      [](unsigned i, slice<unsigned> next) {
        if (i % 3 != 0)
          return ~0U;
        const lane_group g = lane_group::active();
        const unsigned first = g.rank() == 0 ? atomic_ref(next[0]).fetch_add(g.size()) : 0;
        return g.shuffle(first, 0) + g.rank();
      },
      std::vector{0U});
  std::ranges::sort(tickets);
  expect_each("lane_group::active", tickets, [](unsigned i) { return i < 96 ? i : ~0U; });
}

void warps_and_blocks(unsigned n) {
  compare(
      "block of " + std::to_string(n), shape(2, n),
      [](unsigned i) {
        return std::array{block::reduce(map_of(i), compose),
                          block::inclusive_scan(map_of(i), compose),
                          block::exclusive_scan(map_of(i), initial, compose)};
      },
      [&](unsigned i) { return folds(run_of(i / n * n, n), i); });
  compare(
      "warps of a block of " + std::to_string(n), shape(1, n),
      [](unsigned i) {
        return std::array{warp::reduce(map_of(i), compose),
                          warp::inclusive_scan(map_of(i), compose),
                          warp::exclusive_scan(map_of(i), initial, compose)};
      },
      [&](unsigned i) { return folds(run_of(i / 32 * 32, std::min(32U, n - i / 32 * 32)), i); });
}

void returned_lanes() {
  constexpr auto has_returned = [](unsigned i) { return i < 32 ? i >= 20 : hash(i) % 3 == 0; };
  using three = std::array<affine, 3>;
  compare(
      "warps of which some has returned", shape(1, 90),
      [has_returned](unsigned i) {
        if (has_returned(i))
          return three{};
        return three{warp::reduce(map_of(i), compose), warp::inclusive_scan(map_of(i), compose),
                     warp::exclusive_scan(map_of(i), initial, compose)};
      },
      [&](unsigned i) {
        std::vector<unsigned> members = run_of(i / 32 * 32, i < 64 ? 32 : 26);
        std::erase_if(members, has_returned);
        return has_returned(i) ? three{} : folds(members, i);
      });
}

template <class T, class... Op> void operations() {
  const auto value = [](unsigned i) {
    if constexpr (std::is_integral_v<T>)
      return static_cast<T>(hash64(i) >> 16 | 0x100) / 128;
    else
      return static_cast<T>(hash(i) % 1000) - 500;
  };
  compare(
      "operations", shape(1, 100),
      [value](unsigned i) {
        return std::array<T, sizeof...(Op)>{block::reduce(value(i), Op())...};
      },
      [&](unsigned) {
        const auto fold = [&](auto op) {
          T total = value(0);
          for (unsigned j = 1; j < 100; ++j)
            total = op(total, value(j));
          return total;
        };
        return std::array{fold(Op())...};
      });
}

int main() {
  subwarps<1>();
  subwarps<4>();
  subwarps<32>();
  lane_groups();
  returned_lanes();
  for (const unsigned n : {1, 31, 32, 70, 1000, 1024})
    warps_and_blocks(n);
  operations<int, std::plus<>, minimum<>, maximum<int>>();
  operations<unsigned, minimum<>, maximum<>, std::bit_and<>, std::bit_or<>, std::bit_xor<>>();
  operations<int64_t, std::plus<>, minimum<>>();
  operations<float, std::plus<>, maximum<>>();
  return summary();
}
