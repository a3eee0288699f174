// Tensor maps that kernels make.
// REQUIRES: gpu
// RUN: %cxx -O1 %s -o %t
// RUN: %run CXO_DEVICE=cuda %t | FileCheck %s
#include "../Inputs/compare.hpp"

#include <cxo/tensor_map_storage.hpp>

#include <cmath>

using namespace cxo;
using namespace test;

using tile = box<float, swizzle::bytes_128, 8, 32>;

// Each block uses its storage twice, for tensors of different places, shapes and strides. The
// second takes every other row, and is filled with NaNs.
void loads() {
  const auto source = upload(tabulate(4096, [](unsigned j) { return static_cast<float>(j + 1); }));
  auto maps = buffer<tensor_map_storage<const tile>>::zeroed(queue(), 3);
  auto seen = upload(std::vector<float>(6 * 256));
  launch(
      queue(), shape(3, 256),
      [](slice<const float> all, slice<tensor_map_storage<const tile>> maps, slice<float> seen) {
        static shared_array<tile, 1> staged;
        static mbarrier_storage<> storage;
        const mbarrier_array loaded(storage, 1);
        const unsigned t = thread::rank(), b = block::id().x;
        for (unsigned turn = 0; turn < 2; ++turn) {
          const unsigned k = 2 * b + turn;
          if (t == 0)
            maps[b].describe(
                slice(&all[64 * k], 1024), {5 + k, 20 + k},
                {.strides = {28 + 4 * k}, .steps = {1 + turn}, .fill_with_nan = turn == 1});
          block::sync();
          if (t == 100) {
            loaded[0].arrive_and_expect(tile::size_bytes);
            tma::load(staged[0], maps[b].get(), {1, 4}, loaded[0]);
          }
          loaded[0].wait_phase(turn);
          seen[256 * k + t] = staged[0](t / 32, t % 32);
          fence_async_proxy();
          block::sync();
        }
      },
      source, maps, seen);
  expect_each("loads", seen.to_vector(queue()), [](unsigned j) {
    const unsigned k = j / 256, row = 1 + j / 32 % 8 * (1 + k % 2), column = 4 + j % 32;
    if (row >= 5 + k || column >= 20 + k)
      return k % 2 ? NAN : 0.0F;
    return static_cast<float>(64 * k + row * (28 + 4 * k) + column + 1);
  });
}

// One kernel makes the map and the next uses it. A sum shows that the type is right.
template <class T> void sums() {
  using part = box<T, swizzle::none, 2, 2, 8>;
  auto target = upload(std::vector<T>(3 * 4 * 16, T(3)));
  auto maps = buffer<tensor_map_storage<part>>::zeroed(queue(), 1);
  launch(
      queue(), shape(1, 1),
      [](slice<T> all, slice<tensor_map_storage<part>> maps) { maps[0].describe(all, {3, 4, 16}); },
      target, maps);
  launch(
      queue(), shape(1, 32),
      [](slice<T>, slice<const tensor_map_storage<part>> maps) {
        static shared_array<part, 1> staged;
        const unsigned t = thread::rank();
        staged[0].data()[t] = T(t);
        fence_async_proxy();
        block::sync();
        if (t == 0) {
          tma::reduce<reduction_op::add>(maps[0].acquire(), {1, 2, 8}, staged[0]);
          tma::commit();
          tma::wait();
        }
      },
      target, maps);
  expect_each("sums of " + std::to_string(sizeof(T)) + " bytes", target.to_vector(queue()),
              [](unsigned j) {
                const unsigned z = j / 64 - 1, y = j / 16 % 4 - 2, x = j % 16 - 8;
                return 3 + (z < 2 && y < 2 && x < 8 ? z * 16 + y * 8 + x : 0);
              });
}

int main() {
  loads();
  sums<int>();
  sums<half>();
  sums<bfloat16>();
  sums<float>();
  sums<double>();
  // CHECK: 0 of 6 checks failed
  const int status = summary();

  // CHECK: tma_own_maps.cpp:[[@LINE+5]]{{.*}}the tensor reaches beyond the elements
  auto elements = upload(std::vector<float>(8 * 32 - 1));
  auto maps = buffer<tensor_map_storage<tile>>::zeroed(queue(), 1);
  print_error(
      shape(1, 1),
      [](slice<float> all, slice<tensor_map_storage<tile>> maps) {
        maps[0].describe(all, {8, 32});
      },
      elements, maps);
  return status;
}
