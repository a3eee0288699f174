// Slices of one dimension: tiles, grid-stride loops, parts and ranges.
// RUN: %cxx -O2 %s -o %t
// RUN: %run %t | FileCheck %s
#include "Inputs/report.hpp"

#include <algorithm>
#include <numeric>
#include <ranges>

static_assert(std::ranges::contiguous_range<cxo::slice<int>> &&
              std::ranges::view<cxo::slice<int>> &&
              std::ranges::borrowed_range<cxo::slice<const int>>);

[[cxo::kernel]] void owners(cxo::disjoint_slice<int> out) {
  for (auto i : cxo::thread::grid_stride(out.size()))
    out[i] += static_cast<int>(100 * cxo::thread::index_1d() + i);
}

[[cxo::kernel]] void tile_owners(cxo::disjoint_slice<int, cxo::linear_tiles<3>> out) {
  const auto i = cxo::thread::index_1d();
  for (int &element : out.tile(i))
    element += static_cast<int>(i + 1);
}

[[cxo::kernel]] void sort_tiles(cxo::disjoint_slice<int, cxo::linear_tiles<4>> data) {
  for (auto i : cxo::thread::grid_stride(data.tile_count()))
    std::ranges::sort(data.tile(i));
}

[[cxo::kernel]] void sum(cxo::slice<const int> in, std::size_t first, std::size_t count,
                         cxo::slice<int> out) {
  const cxo::slice<const int> part = in.subslice(first, count);
  out.unchecked(0) = std::accumulate(part.begin(), part.end(), 0);
}

int main() {
  cxo::stream s;
  auto a = cxo::buffer<int>::zeroed(s, 9);
  cxo::launch<owners>(s, {.grid = {2}, .block = {2}}, a);
  // CHECK: stride: 0 101 202 303 4 105 206 307 8.
  show("stride", s, a);

  auto b = cxo::buffer<int>::zeroed(s, 8);
  cxo::launch<tile_owners>(s, {.block = {32}}, b.subslice(0, 7));
  // CHECK: tiles: 1 1 1 2 2 2 3 0.
  show("tiles", s, b);

  auto c = cxo::buffer<int>::from_host(s, {9, 8, 7, 6, 5, 4, 3, 2, 1, 0});
  cxo::launch<sort_tiles>(s, {.block = {2}}, c);
  // CHECK: sorted: 6 7 8 9 2 3 4 5 0 1.
  show("sorted", s, c);

  cxo::launch<sum>(s, {}, c.subslice(1, 8), 2, 3, c.subslice(9, 1));
  // CHECK: parts: 6 7 8 9 2 3 4 5 0 14.
  show("parts", s, c);

  // CHECK: overlap: cannot launch kernel 'sum': the writable slice 'out' overlaps 'in'
  attempt("overlap", s, [&] { cxo::launch<sum>(s, {}, c.subslice(1, 8), 0, 0, c.subslice(8, 2)); });
  // CHECK: in a kernel: kernel 'sum' faulted at {{.*}}slices.cpp:[[#]] {{.*}}: subslice: index 10 is out of bounds for size 10
  attempt("in a kernel", s, [&] { cxo::launch<sum>(s, {}, c, 8, 3, b); });
  // CHECK: wrapping: kernel 'sum' faulted {{.*}} index 18446744073709551615 is out of bounds
  attempt("wrapping", s, [&] { cxo::launch<sum>(s, {}, c, 2, ~std::size_t{0}, b); });
  // CHECK: on the host: subslice: index 11 is out of bounds for size 10
  attempt("on the host", s, [&] { (void)c.subslice(11, 0); });
  auto unchecked = [](cxo::disjoint_slice<int> line,
                      cxo::disjoint_slice<int, cxo::planar<4>> plane) {
    line.unchecked(cxo::thread::index_1d()) = 7;
    plane.unchecked(cxo::thread::index_2d()) = 8;
  };
  cxo::launch(s, {.block = {3}}, unchecked, b.subslice(0, 4), b.subslice(4, 4));
  // CHECK: unchecked: 7 7 7 2 8 8 8 0.
  show("unchecked", s, b);
  // CHECK: negative: {{.*}}the count of a grid-stride loop is negative
  attempt("negative", s, [&] {
    auto fill = [](cxo::disjoint_slice<int> out) {
      for (auto i : cxo::thread::grid_stride(out.size() - 11))
        out[i] = 0;
    };
    cxo::launch(s, {}, fill, c);
  });
}
