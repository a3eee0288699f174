// The copy engine: tensors of 1 to 5 dimensions, swizzles, reductions and multicast.
// REQUIRES: gpu
// RUN: %cxx -O1 %s -o %t
// RUN: %run CXO_DEVICE=cuda %t
// RUN: %cxx --device-opt=0 %s -o %t.plain
// RUN: %run CXO_DEVICE=cuda %t.plain
#include "../Inputs/compare.hpp"

#include <cxo/tma.hpp>

#include <algorithm>
#include <cmath>
#include <tuple>

using namespace cxo;
using namespace test;
using enum swizzle;

template <std::size_t Rank> using place = std::array<int, Rank>;

template <std::size_t Rank> constexpr place<Rank> place_of(unsigned j, const auto &extents) {
  place<Rank> p;
  for (std::size_t d = Rank; d-- > 0; j /= extents[d])
    p[d] = static_cast<int>(j % extents[d]);
  return p;
}

template <class Box>
constexpr unsigned count_of = Box::size_bytes / sizeof(typename Box::value_type);

template <class Box> auto &element(Box &tile, unsigned j) {
  constexpr auto extents = std::to_array(Box::extents);
  return std::apply([&](auto... index) -> auto & { return tile(index...); },
                    place_of<Box::rank>(j, extents));
}

// Loads the box at `from`, shows it in `seen`, adds one to it and stores it at `to`.
template <class Box>
[[cxo::kernel]] void move_box(tensor_map<const Box> source, tensor_map<Box> target,
                              tma::coordinates<Box> from, tma::coordinates<Box> to,
                              slice<typename Box::value_type> seen) {
  static shared_array<Box, 1> tile;
  static mbarrier_storage<> storage;
  const mbarrier_array loaded(storage, 1);
  if (thread::rank() == 0) {
    tma::prefetch(source);
    tma::prefetch(source, from);
    loaded[0].arrive_and_expect(Box::size_bytes);
    tma::load(tile[0], source, from, loaded[0]);
  }
  loaded[0].wait_phase(0);
  for (unsigned j = thread::rank(); j < count_of<Box>; j += block::size()) {
    seen[j] = element(tile[0], j);
    element(tile[0], j) += 1;
  }
  fence_async_proxy();
  block::sync();
  if (thread::rank() == 0) {
    tma::store(target, to, tile[0]);
    tma::commit();
    tma::wait();
  }
}

template <class Box, std::size_t Rank = Box::rank>
void tensor(place<Box::rank> extents, place<Box::rank> from, place<Box::rank> to) {
  using T = typename Box::value_type;
  unsigned size = 1;
  for (const int extent : extents)
    size *= extent;
  const std::vector<T> values = tabulate(size, [](unsigned j) { return T(hash(j) % 200 + 1); });
  const auto source = upload(values);
  auto target = upload(std::vector<T>(size)), seen = upload(std::vector<T>(count_of<Box>));
  const auto shaped = [&]<class Map>(auto &data) {
    return std::apply([&](auto... n) { return Map(queue(), data, {n...}); }, extents);
  };
  launch<move_box<Box>>(queue(), shape(1, 64),
                        shaped.template operator()<tensor_map<const Box>>(source),
                        shaped.template operator()<tensor_map<Box>>(target),
                        std::make_from_tuple<tma::coordinates<Box>>(from),
                        std::make_from_tuple<tma::coordinates<Box>>(to), seen);

  const auto loaded = [&](place<Rank> within) {
    unsigned j = 0;
    for (unsigned d = 0; d < Rank; ++d) {
      if (from[d] + within[d] < 0 || from[d] + within[d] >= extents[d])
        return T(0);
      j = j * extents[d] + from[d] + within[d];
    }
    return values[j];
  };
  const std::string name =
      std::to_string(Rank) + " dimensions, swizzle " + std::to_string(unsigned(Box::pattern));
  expect_each("load of " + name, seen.to_vector(queue()),
              [&](unsigned j) { return loaded(place_of<Rank>(j, Box::extents)); });
  expect_each("store of " + name, target.to_vector(queue()), [&](unsigned j) {
    place<Rank> within = place_of<Rank>(j, extents);
    for (unsigned d = 0; d < Rank; ++d)
      if (static_cast<unsigned>(within[d] -= to[d]) >= Box::extents[d])
        return T(0);
    return T(loaded(within) + 1);
  });
}

void strides_and_fill() {
  using tile = box<float, none, 4, 8>;
  const auto source = upload(tabulate(36, [](unsigned j) { return static_cast<float>(j); }));
  auto target = upload(std::vector<float>(32)), seen = upload(std::vector<float>(32));
  launch<move_box<tile>>(
      queue(), shape(1, 32),
      tensor_map<const tile>(queue(), source, {3, 5}, {.strides = {12}, .fill_with_nan = true}),
      tensor_map<tile>(queue(), target, {4, 8}), tma::coordinates<tile>(0, 0),
      tma::coordinates<tile>(0, 0), seen);
  expect_each("strides and fill_with_nan", seen.to_vector(queue()),
              [](unsigned j) { return j / 8 < 3 && j % 8 < 5 ? j / 8 * 12 + j % 8 : NAN; });
}

// Three blocks reduce into one tensor, and into one plain run of memory.
template <reduction_op Op, class T> void reduction(auto reference) {
  using tile = box<T, none, 2, 16>;
  const auto value = [](unsigned block, unsigned j) {
    return T(static_cast<int>(hash(block * 32 + j) % 50) - (std::is_unsigned_v<T> ? 0 : 20));
  };
  const std::vector<T> start = tabulate(32, [&](unsigned j) { return value(9, j); });
  auto tensor = upload(start), run = upload(start);
  launch(
      queue(), shape(3, 32),
      [value](tensor_map<tile> map, slice<T> plain) {
        static shared_array<tile, 1> staged;
        const unsigned t = thread::rank();
        // A counter's operand is its limit, which must be the same in any order.
        const bool counts = Op == reduction_op::increment || Op == reduction_op::decrement;
        staged[0](t / 16, t % 16) = value(counts ? 0 : block::id().x, t);
        fence_async_proxy();
        block::sync();
        if (t == 0) {
          tma::reduce<Op>(map, {0, 0}, staged[0]);
          tma::reduce<Op>(plain, slice<T>(staged[0].data(), 32));
          tma::commit();
          tma::wait_read();
        }
      },
      tensor_map<tile>(queue(), tensor, {2, 16}), run);
  const auto wanted = [&](unsigned j) {
    T total = start[j];
    for (unsigned block = 0; block < 3; ++block)
      total = reference(total, value(Op >= reduction_op::increment ? 0 : block, j));
    return total;
  };
  const std::string name =
      "reduction " + std::to_string(int(Op)) + " of " + std::to_string(sizeof(T));
  expect_each(name + " into a tensor", tensor.to_vector(queue()), wanted);
  expect_each(name + " into a run", run.to_vector(queue()), wanted);
}

void reductions() {
  using enum reduction_op;
  const auto least = [](auto a, auto b) { return std::min(a, b); };
  const auto greatest = [](auto a, auto b) { return std::max(a, b); };
  reduction<add, float>(std::plus());
  reduction<add, double>(std::plus());
  reduction<add, half>(std::plus());
  reduction<add, int32_t>(std::plus());
  reduction<min, int64_t>(least);
  reduction<min, bfloat16>(least);
  reduction<max, int32_t>(greatest);
  reduction<bit_and, uint32_t>(std::bit_and());
  reduction<bit_or, uint64_t>(std::bit_or());
  reduction<bit_xor, int32_t>(std::bit_xor());
  reduction<increment, uint32_t>([](uint32_t a, uint32_t last) { return a >= last ? 0 : a + 1; });
  reduction<decrement, uint32_t>(
      [](uint32_t a, uint32_t last) { return a == 0 || a > last ? last : a - 1; });
}

void plain_runs() {
  const auto source = upload(tabulate(512, hash));
  auto target = upload(std::vector<unsigned>(512));
  launch(
      queue(), shape(4, 1),
      [](slice<const unsigned> in, slice<unsigned> out) {
        static shared_array<unsigned, 128> staged;
        static mbarrier_storage<> storage;
        const mbarrier_array loaded(storage, 1);
        tma::prefetch(in);
        const mbarrier_token token = loaded[0].arrive_and_expect(sizeof staged);
        tma::load(staged.elements(), in.subslice(128 * block::id().x, 128), loaded[0]);
        loaded[0].wait(token);
        tma::store(out.subslice(128 * (3 - block::id().x), 128), staged.elements());
        tma::commit();
        tma::wait();
      },
      source, target);
  expect_each("plain runs", target.to_vector(queue()), [](unsigned j) { return hash(j ^ 384); });
}

// The first block loads for all but the second, and each block sends its ranks to the next.
void clusters() {
  using tile = box<unsigned, bytes_32, 4, 8>;
  const auto source = upload(tabulate(64, hash));
  auto out = upload(std::vector<std::array<unsigned, 3>>(4 * 32));
  launch(
      queue(), {.grid = {4}, .block = {32}, .cluster = {4}},
      [](tensor_map<const tile> map, slice<const unsigned> in, slice<std::array<unsigned, 3>> out) {
        static shared_array<tile, 1> boxed;
        static shared_array<unsigned, 32> run, outbox, inbox;
        static mbarrier_storage<1, scope::cluster> storage;
        const unsigned t = thread::rank(), rank = cluster::block_rank();
        boxed[0](t / 8, t % 8) = run[t] = 0;
        outbox[t] = rank * 32 + t;
        fence_async_proxy();
        const mbarrier_array arrived(storage, 1);
        if (t == 0) {
          arrived[0].arrive_and_expect(rank == 1 ? 128 : 3 * 128);
          tma::send((rank + 1) % 4, inbox.elements(), outbox.elements(), arrived[0]);
          if (rank == 0) {
            tma::load_multicast(boxed[0], map, {4, 0}, arrived[0], 0b1101);
            tma::load_multicast(run.elements(), in.subslice(0, 32), arrived[0], 0b1101);
          }
        }
        arrived[0].wait_phase(0);
        out[rank * 32 + t] = {boxed[0](t / 8, t % 8), run[t], inbox[t]};
      },
      tensor_map<const tile>(queue(), source, {8, 8}), source, out);
  expect_each("multicast and send", out.to_vector(queue()), [](unsigned i) {
    const bool loads = i / 32 != 1;
    return words(loads ? hash(32 + i % 32) : 0, loads ? hash(i % 32) : 0, (i + 96) % 128);
  });
}

int main() {
  tensor<box<float, none, 64>>({100}, {-8}, {48});
  tensor<box<uint16_t, none, 5, 24>>({20, 40}, {17, 8}, {1, 24});
  tensor<box<uint16_t, bytes_32, 16, 16>>({20, 40}, {-1, 8}, {7, 0});
  tensor<box<double, bytes_64, 12, 8>>({20, 20}, {3, 14}, {0, 2});
  tensor<box<uint8_t, bytes_128, 16, 128>>({30, 160}, {2, 16}, {20, 48});
  tensor<box<int, bytes_128, 3, 5, 32>>({4, 9, 36}, {2, -2, 4}, {0, 5, 8});
  tensor<box<float, bytes_64, 2, 3, 4, 16>>({3, 4, 5, 20}, {1, 2, 0, 4}, {0, 1, 2, 0});
  tensor<box<int, none, 2, 2, 3, 2, 4>>({3, 3, 4, 5, 8}, {2, 0, 1, -1, 4}, {0, 2, 1, 3, 0});
  strides_and_fill();
  reductions();
  plain_runs();
  clusters();
  return summary();
}
