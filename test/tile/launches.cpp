// Lambdas as tile kernels, grids at their limits, lazy launches, graphs and the tuner.
//
// REQUIRES: tileiras
// RUN: %cxx -O1 %s -o %t
// RUN: %run %t | FileCheck %s
#include "Inputs/expect.hpp"

#include <cxo/async.hpp>
#include <cxo/tuning.hpp>

#include <cmath>
#include <vector>

using vector = cxo::tensor<int, 1>;
using matrix = cxo::tensor<int, 2>;
using input = cxo::tensor_view<const int, 1>;
using ints = std::vector<int>;

template <int N> [[cxo::tile_kernel]] void add(ct::partition<int, N> x, int amount) {
  x.store(x.load() + amount);
}

// The reciprocal of the greater zero is positive.
void zeros(cxo::stream &s) {
  auto x = cxo::tensor<float, 1>::from_host(s, 2, {0.0F, -0.0F});
  const auto compare = [](ct::partition<float, 2> both) {
    const auto zero = both.load();
    both.store(1 / ct::max(zero, -zero) - 1 / ct::min(zero, -zero));
  };
  cxo::launch(s, compare, x);
  expect(x.to_vector(s) == std::vector<float>(2, INFINITY), "the order of zeros");
}

void lambdas(cxo::stream &s) {
  const auto in = vector::arange(s, 6);
  auto out = vector::zeros(s, 6), total = vector::zeros(s, 1);
  const auto scale = [factor = 3](input from, ct::partition<int, 4> to) {
    to.store(ct::load_like(from, to) * factor);
  };
  const auto add_up = [](input from, cxo::tensor_view<int, 1> to) {
    // CHECK: kernel '(lambda at {{.*}}launches.cpp:[[@LINE-1]]:{{.*}} faulted at {{.*}}launches.cpp:[[@LINE+1]] in block
    ct::atomic_add(to, ct::at(0), ct::sum(ct::load<4>(from, cxo::block::id().x)));
  };
  cxo::launch(s, scale, in, out);
  cxo::launch(s, ct::grid(2), add_up, out, total);
  expect(total.to_vector(s)[0] == 45, "a lambda");
  (cxo::launch(scale, out, vector::zeros(s, 6)) >> cxo::launch(ct::grid(1), add_up, in, total))
      .sync();
  expect(total.to_vector(s)[0] == 51, "a lazy lambda");
  show_error(s, [&] { cxo::launch(s, ct::grid(3), add_up, in, total); });
  // CHECK-NEXT: 'to' overlaps 'from'
  show_error(s, [&] { cxo::launch(s, scale, out, out); });
}

[[cxo::tile_kernel]] void three(ct::partition<int, 1, 1> a, ct::partition<int, 1> b,
                                ct::persistent_partition<int, 1> c) {
  a.store(1);
  b.store(2);
  for (const auto part : c)
    part.store(3);
}

void grids(cxo::stream &s) {
  auto none = vector::zeros(s, 0), four = vector::zeros(s, 4), five = vector::zeros(s, 5);
  cxo::launch<three>(s, matrix::zeros(s, {4, 1}), four, five);
  expect(four.to_vector(s) == ints(4, 2) && five.to_vector(s) == ints(5, 3), "mixed partitions");
  cxo::launch<three>(s, matrix::zeros(s, {0, 1}), none, none);
  // An empty partition must not leave another unwritten.
  // CHECK-NEXT: its partitions differ: 'a' has 4 by 0 parts and 'b' has 4 parts
  show_error(s, [&] { cxo::launch<three>(s, matrix::zeros(s, {4, 0}), four, five); });
  // CHECK-NEXT: the grid has no block to own its tiles
  show_error(s, [&] { cxo::launch<three>(s, matrix::zeros(s, {0, 1}), none, five); });

  auto many = vector::uninitialized(s, 1 << 24);
  // CHECK-NEXT: 'x' has 16777216 parts, and a grid has at most 2^24 - 1 blocks along an axis
  show_error(s, [&] { cxo::launch<add<1>>(s, many, 1); });
  // CHECK-NEXT: the grid is {{.*}}16777216{{.*}}, and has at most 2^24 - 1 blocks
  show_error(s, [&] { cxo::launch<add<1>>(s, ct::grid(1 << 24), many, 1); });
  // CHECK-NEXT: the grid is {{.*}}, and has at most 2^24 - 1 blocks
  show_error(s, [&] { cxo::launch<add<1>>(s, ct::grid(-4), four, 1); });
}

void graphs(cxo::stream &s) {
  auto x = matrix::zeros(s, {2, 3});
  s.sync();
  cxo::graph<> step(cxo::launch<add<4>>(x.view()[1], 1));
  step.replay().sync();
  step.update(cxo::launch<add<4>>(x.view().reshaped(6).subview(0, 0, 5), 10));
  step.replay().sync();
  expect(x.to_vector(s) == ints{10, 10, 10, 11, 11, 1}, "a graph");

  // An operation keeps the memory that its views refer to.
  auto later = cxo::launch<add<4>>(x.view()[0], 5);
  ints row(3);
  auto fetch = cxo::copy(x.view()[0].elements(), row);
  x = {};
  (std::move(later) >> std::move(fetch)).sync();
  expect(row == ints(3, 15), "a tensor that has gone");
}

template <int N> struct width {
  static constexpr const char *name = N == 1 ? "one" : "four";
  static constexpr auto kernel = add<N>;
};

void tuning(cxo::stream &s) {
  auto x = vector::arange(s, 5);
  cxo::kernel_family<width<1>, width<4>> family("add", {.file = "/dev/null"});
  int launches = 0;
  const auto work = [&](auto policy) {
    cxo::launch<policy.kernel>(s, x, 2);
    ++launches;
  };
  family.tune(s, {5}, {x}, work);
  family.run(s, {5}, work);
  expect(launches > 2 && x.to_vector(s) == ints{2, 3, 4, 5, 6}, "an update that was tuned");
}

int main() {
  cxo::stream s;
  lambdas(s);
  zeros(s);
  grids(s);
  graphs(s);
  tuning(s);
  return failures != 0;
}
