// The copy engine's steps, im2col and interleaved maps, and cache policies.
// REQUIRES: gpu
// RUN: %cxx -O1 %s -o %t
// RUN: %run CXO_DEVICE=cuda %t
#include "../Inputs/compare.hpp"

#include <cxo/tma.hpp>

#include <bit>
#include <tuple>

using namespace cxo;
using namespace test;
using enum swizzle;

constexpr unsigned value_at(unsigned j) { return j + 1; }

// Has one thread start a load into a box of `Rows` by 8, and shows the box in `seen`.
template <unsigned Rows, class Start> void load_and_show(slice<unsigned> seen, Start start) {
  static shared_array<box<unsigned, bytes_32, Rows, 8>, 1> tile;
  static mbarrier_storage<1, scope::cluster> storage;
  const mbarrier_array loaded(storage, 1);
  if (thread::rank() == 0) {
    loaded[0].arrive_and_expect(Rows * 32);
    start(tile[0], loaded[0]);
  }
  loaded[0].wait_phase(0);
  for (unsigned j = thread::rank(); j < Rows * 8; j += block::size())
    seen[j] = tile[0](j / 8, j % 8);
}

// Takes every third row, and puts them back into every second.
void steps() {
  using tile = box<unsigned, bytes_32, 5, 8>;
  const auto source = upload(tabulate(13 * 16, value_at));
  auto target = upload(std::vector<unsigned>(12 * 8)), seen = upload(std::vector<unsigned>(40));
  launch(
      queue(), {.block = {32}, .cluster = {1}},
      [](tensor_map<const tile> from, tensor_map<tile> to, slice<unsigned> seen) {
        load_and_show<5>(seen, [&](tile &staged, auto barrier) {
          tma::prefetch(from, {2, 8}, cache_policy::evict_last());
          tma::load(staged, from, {2, 8}, barrier, cache_policy::evict_first(0.5F));
          barrier.wait_phase(0);
          tma::store(to, {1, 0}, staged, cache_policy::evict_normal());
          tma::commit();
          tma::wait();
          tma::reduce<reduction_op::add>(to, {1, 0}, staged, cache_policy::evict_unchanged());
          tma::commit();
          tma::wait();
        });
      },
      tensor_map<const tile>(queue(), source, {13, 16}, {.steps = {3}}),
      tensor_map<tile>(queue(), target, {12, 8}, {.steps = {2}}), seen);
  const auto loaded = [](unsigned j) {
    return j / 8 < 4 ? value_at((2 + j / 8 * 3) * 16 + 8 + j % 8) : 0;
  };
  expect_each("load with steps", seen.to_vector(queue()), loaded);
  expect_each("store with steps", target.to_vector(queue()),
              [&](unsigned j) { return j / 8 % 2 ? 2 * loaded(j / 16 * 8 + j % 8) : 0; });
}

// Moves a box of two images and every second column from one group of channels to another.
void interleaved() {
  using group = vec<uint16_t, 8>;
  using tile = box<group, bytes_128, 2, 1, 4, 8>;
  const auto source = upload(tabulate(2 * 3 * 5 * 12, [](unsigned j) {
    return std::bit_cast<group>(std::array{hash64(j), hash64(~j)});
  }));
  auto target = upload(std::vector<group>(2 * 2 * 4 * 8)), seen = upload(std::vector<group>(64));
  launch(
      queue(), shape(1, 64),
      [](tensor_map<const tile> from, tensor_map<tile> to, slice<group> seen) {
        static shared_array<tile, 1> staged;
        static mbarrier_storage<> storage;
        const mbarrier_array loaded(storage, 1);
        const unsigned t = thread::rank();
        if (t == 0) {
          loaded[0].arrive_and_expect(tile::size_bytes);
          tma::load(staged[0], from, {0, 2, 2, -1}, loaded[0]);
        }
        loaded[0].wait_phase(0);
        seen[t] = staged[0](t / 32, 0, t / 8 % 4, t % 8);
        if (t == 0) {
          tma::store(to, {0, 1, 0, 0}, staged[0]);
          tma::commit();
          tma::wait();
        }
      },
      tensor_map<const tile>(queue(), source, {2, 3, 5, 12}, {.steps = {1, 1, 1, 2}}),
      tensor_map<tile>(queue(), target, {2, 2, 4, 8}), seen);
  const std::vector<group> all = source.to_vector(queue());
  const auto loaded = [&](unsigned t) {
    const unsigned y = 2 + t / 8 % 4, x = t % 8 * 2 - 1;
    return y < 5 && x < 12 ? all[((t / 32 * 3 + 2) * 5 + y) * 12 + x] : group();
  };
  expect_each("interleaved load", seen.to_vector(queue()), loaded);
  expect_each("interleaved store", target.to_vector(queue()),
              [&](unsigned j) { return j / 32 % 2 ? loaded(j / 64 * 32 + j % 32) : group(); });
}

// Walks the window as the engine should. Gives the index of each pixel's first element, or -1.
template <std::size_t Rank>
std::vector<int> pixels(std::array<int, Rank> extents, im2col_window window,
                        const tensor_map_options &options, std::array<int, Rank> at,
                        std::array<int, Rank - 2> offsets, unsigned count) {
  std::vector<int> found;
  while (found.size() < count) {
    int index = at[0];
    bool inside = at[0] < extents[0];
    for (unsigned d = 1; d < Rank - 1; ++d) {
      const int place = at[d] + offsets[d - 1];
      inside &= place >= 0 && place < extents[d];
      index = index * extents[d] + place;
    }
    found.push_back(inside ? index * extents[Rank - 1] + at[Rank - 1] : -1);
    unsigned d = Rank - 2;
    for (; d > 0 && (at[d] += std::max(options.steps[d], 1U)) >= extents[d] + window.upper[d - 1];
         --d)
      at[d] = window.lower[d - 1];
    at[0] += d == 0;
  }
  return found;
}

template <std::size_t Rank>
void im2col(std::array<int, Rank> extents, im2col_window window, tensor_map_options options,
            std::array<int, Rank> at, std::array<int, Rank - 2> offsets) {
  using tile = box<unsigned, bytes_32, 40, 8>;
  using map = im2col_map<const tile, Rank>;
  unsigned size = 1;
  for (const int extent : extents)
    size *= extent;
  const auto source = upload(tabulate(size, value_at));
  const std::vector<int> wanted = pixels(extents, window, options, at, offsets, 40);
  for (const bool multicast : {false, true}) {
    auto seen = upload(std::vector<unsigned>(40 * 8));
    launch(
        queue(), {.block = {32}, .cluster = {1}},
        [multicast](map from, tma::pixel_coordinates<Rank> at, tma::pixel_offsets<Rank> offsets,
                    slice<unsigned> seen) {
          load_and_show<40>(seen, [&](tile &staged, auto barrier) {
            tma::prefetch(from);
            tma::prefetch(from, at, offsets);
            if (multicast)
              tma::load_multicast(staged, from, at, offsets, barrier, 1,
                                  cache_policy::evict_last());
            else
              tma::load(staged, from, at, offsets, barrier);
          });
        },
        std::apply([&](auto... n) { return map(queue(), source, {n...}, window, options); },
                   extents),
        std::make_from_tuple<tma::pixel_coordinates<Rank>>(at),
        std::make_from_tuple<tma::pixel_offsets<Rank>>(offsets), seen);
    expect_each(
        "im2col of " + std::to_string(Rank) + " dimensions", seen.to_vector(queue()),
        [&](unsigned j) { return wanted[j / 8] < 0 ? 0 : value_at(wanted[j / 8] + j % 8); });
  }
}

void im2col_stores() {
  using tile = box<unsigned, bytes_32, 12, 8>;
  const im2col_window window = {{1, 0}, {0, -2}};
  auto target = upload(std::vector<unsigned>(2 * 4 * 5 * 16));
  launch(
      queue(), shape(1, 96),
      [](im2col_map<tile, 4> to) {
        static shared_array<tile, 1> staged;
        const unsigned t = thread::rank();
        staged[0](t / 8, t % 8) = value_at(t);
        fence_async_proxy();
        block::sync();
        if (t == 0) {
          tma::store(to, {0, 2, 1, 8}, staged[0]);
          tma::commit();
          tma::wait();
          tma::reduce<reduction_op::add>(to, {0, 2, 1, 8}, staged[0]);
          tma::commit();
          tma::wait();
        }
      },
      im2col_map<tile, 4>(queue(), target, {2, 4, 5, 16}, window));
  std::vector<unsigned> wanted(target.size());
  const std::vector<int> places = pixels<4>({2, 4, 5, 16}, window, {}, {0, 2, 1, 8}, {}, 12);
  for (unsigned j = 0; j < 96; ++j)
    wanted[places[j / 8] + j % 8] = 2 * value_at(j);
  expect_each("im2col stores", target.to_vector(queue()), [&](unsigned j) { return wanted[j]; });
}

void runs_with_policies() {
  const auto source = upload(tabulate(32, value_at));
  auto target = upload(std::vector<unsigned>(32)), seen = upload(std::vector<unsigned>(32));
  launch(
      queue(), {.block = {32}, .cluster = {1}},
      [](slice<const unsigned> in, slice<unsigned> out, slice<unsigned> seen) {
        load_and_show<4>(seen, [&](auto &staged, auto barrier) {
          const slice<unsigned> near(staged.data(), 32);
          const cache_policy once = cache_policy::evict_first();
          tma::prefetch(in, once);
          tma::load(near.subslice(0, 16), in.subslice(0, 16), barrier, once);
          tma::load_multicast(near.subslice(16, 16), in.subslice(16, 16), barrier, 1, once);
          barrier.wait_phase(0);
          tma::store(out, near, once);
          tma::commit();
          tma::wait();
          tma::reduce<reduction_op::add>(out, near, once);
          tma::commit();
          tma::wait();
        });
      },
      source, target, seen);
  expect_each("runs with policies", target.to_vector(queue()),
              [](unsigned j) { return 2 * value_at(j); });
}

int main() {
  steps();
  runs_with_policies();
  im2col<3>({3, 17, 16}, {{-1}, {-1}}, {}, {0, 5, 8}, {2});
  im2col<4>({2, 5, 7, 8}, {{-1, -2}, {-1, 0}}, {}, {0, 1, -2, 0}, {2, 1});
  im2col<4>({3, 7, 10, 16}, {{0, -1}, {-2, -1}}, {.steps = {1, 2, 3}}, {1, 0, 2, 8}, {1, 2});
  im2col<5>({2, 3, 4, 5, 8}, {{0, -1, -2}, {-1, -2, -3}}, {}, {0, 1, 0, 1, 0}, {1, 2, 3});
  im2col_stores();
  interleaved();
  return summary();
}
