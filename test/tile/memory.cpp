// Views, padding, gathers, scatters, atomics, products, and the order of a block's own accesses.
//
// REQUIRES: tileiras
// RUN: %cxx -O1 %s -o %t
// RUN: %run %t
#include "Inputs/expect.hpp"

#include <atomic>
#include <climits>
#include <cmath>
#include <vector>

template <class T, int Rank> using view = cxo::tensor_view<T, Rank>;

[[cxo::tile_kernel]] void copy(view<const int, 3> from, ct::partition<int, 2, 4, 8> to) {
  to.store(ct::load_like(from, to));
}

void views(cxo::stream &s) {
  const auto from = cxo::tensor<int, 1>::arange(s, 5 * 12 * 20);
  auto to = cxo::tensor<int, 3>::full(s, {9, 5, 14}, -1);
  const auto turned = from.view().reshaped(5, 12, 20).subview(2, 3, 9).permuted({2, 0, 1});
  cxo::launch<copy>(s, turned, ct::grouped(to.view().subview(2, 1, 12), 2));
  const auto got = to.to_vector(s);
  for (int i = 0; i < 9 * 5 * 14; ++i) {
    const int x = i / 70, y = i / 14 % 5, z = i % 14 - 1;
    expect(got[i] == (z < 0 || z == 12 ? -1 : y * 240 + z * 20 + x + 3), "a permuted view");
  }
  const view<const int, 3> repeated(from, {9, 5, 14}, {2, 0, 7});
  cxo::launch<copy>(s, repeated, to);
  expect(to.to_vector(s).back() == 8 * 2 + 13 * 7, "a view with a stride of 0");
}

[[cxo::tile_kernel]] void number(ct::persistent_partition<int, 1, 1, 1, 1, 2> out) {
  for (const auto part : out) {
    int place = 0;
    for (int axis = 0; axis < 5; ++axis)
      place = place * out.tile_count(axis) + part.index(axis);
    part.store(part.load() + place);
  }
}

// Each tile has one owner, however the tiles are grouped.
void owners(cxo::stream &s) {
  for (const int rows : {1, 3, 7, 100}) {
    auto out = cxo::tensor<int, 5>::ones(s, {2, 3, 4, 7, 10});
    cxo::launch<number>(s, ct::grid(11), ct::grouped(out, rows));
    for (int i = 0; const int each : out.to_vector(s))
      expect(each == 1 + i++ / 2, "a tile's owner");
  }
  cxo::launch<number>(s, cxo::tensor<int, 5>::zeros(s, {2, 3, 4, 0, 10}));
}

[[cxo::tile_kernel]] void pad(view<const float, 1> x, view<const int, 1> n,
                              ct::row_partition<double, 1, 8> out) {
  using enum ct::padding;
  int next = 0;
  const auto put = [&](const auto &t) { out.store(next++, ct::cast<double>(t)); };
  put(ct::load<8>(x, 1));
  put(1 / ct::load<8>(x, 1, {negative_zero}));
  put(ct::load<8>(x, 1, {ct::padding::nan}));
  put(ct::load<8>(x, 1, {.pad = infinity, .latency = 3, .tma = false}));
  put(ct::load<8>(n, 1, {negative_infinity}));
  put(ct::in_bounds<8>(n, 1));
}

void padding(cxo::stream &s) {
  for (const int size : {11, 12}) {
    auto out = cxo::tensor<double, 2>::zeros(s, {1, 48});
    cxo::launch<pad>(s, cxo::tensor<float, 1>::ones(s, size), cxo::tensor<int, 1>::ones(s, size),
                     out);
    const auto got = out.to_vector(s);
    for (int i = 0; i < 48; i += 8)
      expect(got[i + size - 9] == 1, "the last element");
    const double *past = &got[size - 8];
    expect(past[0] == 0 && past[8] == -INFINITY && std::isnan(past[16]) && past[24] == INFINITY &&
               past[32] == INT_MIN && past[40] == 0,
           "padding");
  }
}

// Each read must see the writes before it, and none after it.
[[cxo::tile_kernel]] void shuffle(view<int, 2> scratch, cxo::slice<const int> rounds,
                                  ct::partition<int, 1, 256> out) {
  const int row = out.index(0);
  const auto places = ct::iota<256>();
  for (int round = 0; round < rounds[row]; ++round) {
    const auto old = ct::gather(scratch, ct::at(row, places));
    ct::scatter(scratch, ct::at(row, (places * 37 + 1) % 256), old + round);
    out.store(out.load() + ct::load<1, 256>(scratch, {row, 0}));
  }
  scratch[row][0] = scratch[row][255];
  out.store(out.load() + ct::gather(scratch, ct::at(row, places - 2).where(places != 9), 1000));
}

void order(cxo::stream &s) {
  auto scratch = cxo::tensor<int, 2>::arange(s, {3, 256}),
       out = cxo::tensor<int, 2>::zeros(s, {3, 256});
  const std::vector<int> rounds = {0, 1, 20};
  cxo::launch<shuffle>(s, scratch, cxo::buffer<int>::from_host(s, rounds), out);
  const auto got = out.to_vector(s);
  for (int row = 0; row < 3; ++row) {
    std::vector<int> now(256), sum(256);
    for (int i = 0; i < 256; ++i)
      now[i] = row * 256 + i;
    for (int round = 0; round < rounds[row]; ++round) {
      const std::vector<int> old = now;
      for (int i = 0; i < 256; ++i)
        sum[(i * 37 + 1) % 256] += now[(i * 37 + 1) % 256] = old[i] + round;
    }
    now[0] = now[255];
    for (int i = 0; i < 256; ++i)
      expect(got[row * 256 + i] == sum[i] + (i < 2 || i == 9 ? 1000 : now[i - 2]), "the order");
  }
}

[[cxo::tile_kernel, cxo::tile_aligned]] void update(view<int, 2> ints, view<unsigned, 1> large,
                                                    view<float, 1> floats,
                                                    view<cxo::half, 1> halves) {
  const cxo::dim3 block = cxo::block::id();
  const int id = block.y * cxo::grid::dim().x + block.x;
  // The places from 8 on are outside.
  const auto i = ct::iota<16>();
  const auto old = ct::atomic_add(ints, ct::at(0, i), 1, std::memory_order_acq_rel);
  ct::atomic_add(ints, ct::at(1, i % 8), old);
  ct::atomic_min(ints, ct::at(2, i), i - id);
  ct::atomic_max(ints, ct::at(3, i).where(i != 2), id - 3);
  ct::atomic_or(ints, ct::at(4, i), 1 << id);
  ct::atomic_xor(ints, ct::at(5, i), id);
  ct::atomic_and(ints, ct::at(4, i).where(i < 0), 0);
  const auto found = ct::atomic_compare_exchange(ints, ct::at(6, i), 0, 7);
  ct::atomic_add(ints, ct::at(7, i), found + ct::atomic_exchange(ints, ct::at(8, i), 100));
  ct::atomic_max(large, ct::at(i), id == 3 ? ~0U : 5U);
  ct::atomic_add(floats, ct::at(i / 2), 0.5F);
  ct::atomic_add(halves, ct::at(i), 2);
}

void atomics(cxo::stream &s) {
  auto ints = cxo::tensor<int, 2>::zeros(s, {9, 8});
  auto large = cxo::tensor<unsigned, 1>::zeros(s, 8);
  auto floats = cxo::tensor<float, 1>::zeros(s, 8);
  auto halves = cxo::tensor<cxo::half, 1>::zeros(s, 8);
  cxo::launch<update>(s, ct::grid(5, 2), ints, large, floats, halves);
  const auto got = ints.to_vector(s);
  for (int i = 0; i < 8; ++i) {
    const int wanted[] = {10, 45, i - 9, i == 2 ? 0 : 6, 1023, 1, 7, 963, 100};
    for (int row = 0; row < 9; ++row)
      expect(got[row * 8 + i] == wanted[row], "an atomic on integers");
    expect(large.to_vector(s)[i] == ~0U && floats.to_vector(s)[i] == 10 &&
               halves.to_vector(s)[i] == 20,
           "an atomic");
  }
}

// The inputs are small integers, so every type's products are exact.
[[cxo::tile_kernel, cxo::tile_aligned]] void multiply(view<const int, 3> first,
                                                      view<const int, 3> second,
                                                      ct::row_partition<int, 2, 16, 16> out) {
  const auto a = ct::load<2, 16, 32>(first, {0, 0, 0});
  const auto b = ct::load<2, 32, 16>(second, {0, 0, 0});
  int next = 0;
  const auto product = [&]<class A, class B, class Sum>() {
    out.store(next++,
              ct::cast<int>(ct::mma(ct::cast<A>(a), ct::cast<B>(b), cxo::tile<Sum, 2, 16, 16>(1))));
  };
  product.operator()<std::int8_t, std::uint8_t, int>();
  product.operator()<cxo::half, cxo::half, cxo::half>();
  product.operator()<cxo::bfloat16, cxo::bfloat16, float>();
  product.operator()<cxo::tfloat32, cxo::tfloat32, float>();
  product.operator()<cxo::float8_e4m3, cxo::float8_e4m3, float>();
  product.operator()<cxo::float8_e5m2, cxo::float8_e5m2, cxo::half>();
  product.operator()<float, float, float>();
  product.operator()<double, double, double>();
}

void products(cxo::stream &s) {
  const auto first = cxo::tensor<int, 3>::random(s, {2, 16, 32}, 1, -4, 5);
  const auto second = cxo::tensor<int, 3>::random(s, {2, 32, 16}, 2, 0, 5);
  auto out = cxo::tensor<int, 3>::zeros(s, {2, 16, 128});
  cxo::launch<multiply>(s, first, second, out);
  const auto a = first.to_vector(s), b = second.to_vector(s), got = out.to_vector(s);
  for (int i = 0; i < 2 * 16 * 128; ++i) {
    int sum = 1;
    for (int k = 0; k < 32; ++k)
      sum += a[i / 128 * 32 + k] * b[(i / 2048 * 32 + k) * 16 + i % 16];
    expect(got[i] == sum, "a product");
  }
}

int main() {
  cxo::stream s;
  views(s);
  owners(s);
  padding(s);
  order(s);
  atomics(s);
  products(s);
  return failures != 0;
}
