// Matrix views, and disjoint slices of two dimensions.
// RUN: %cxx -O2 %s -o %t
// RUN: %run %t | FileCheck %s
#include "Inputs/report.hpp"

[[cxo::kernel]] void transpose(cxo::matrix_view<const int> in,
                               cxo::disjoint_slice<int, cxo::planar<>> out) {
  const auto i = cxo::thread::index_2d();
  if (int *slot = out.get(i))
    *slot = in(i.col(), i.row());
}

[[cxo::kernel]] void row_sums(cxo::matrix_view<const int, 3> in,
                              cxo::disjoint_slice<int, cxo::planar<1>> out) {
  const auto i = cxo::thread::index_2d();
  for (const int value : in.row(i.row()))
    out[i] += value;
}

[[cxo::kernel]] void tile_owners(cxo::disjoint_slice<int, cxo::planar_tiles<2, 3>> out) {
  const auto i = cxo::thread::index_2d();
  const cxo::matrix_view<int> tile = out.tile(i);
  for (std::size_t r = 0; r < tile.rows(); ++r)
    for (std::size_t c = 0; c < tile.cols(); ++c)
      tile(r, c) += static_cast<int>(10 * i.row() + i.col() + 11);
}

int main() {
  using cxo::launch_config;
  using cxo::matrix_view;
  cxo::stream s;
  const auto in = cxo::buffer<int>::from_host(s, {1, 2, 3, 4, 5, 6});
  auto out = cxo::buffer<int>::zeroed(s, 6);
  const auto config = launch_config::for_matrix(3, 2, {2, 2});

  cxo::launch<transpose>(s, config, matrix_view(in, 2, 3), matrix_view(out, 3, 2));
  // CHECK: transposed: 1 4 2 5 3 6.
  show("transposed", s, out);

  auto sums = cxo::buffer<int>::zeroed(s, 2);
  cxo::launch<row_sums>(s, {.block = {1, 2}}, in, sums);
  // CHECK: sums: 6 15.
  show("sums", s, sums);

  auto wide = cxo::buffer<int>::zeroed(s, 20);
  cxo::launch<tile_owners>(s, launch_config::for_matrix(2, 2),
                           matrix_view(wide, 4, 5).submatrix(1, 1, 3, 4));
  // CHECK: tiles: 0 0 0 0 0 0 11 11 11 12 0 11 11 11 12 0 21 21 21 22.
  show("tiles", s, wide);

  // CHECK: column: kernel 'transpose' faulted at {{.*}}matrices.cpp:10 {{.*}}: column: index 2 is out of bounds for size 2
  attempt("column", s, [&] {
    cxo::launch<transpose>(s, config, matrix_view(in, 3, 2), matrix_view(out, 3, 2));
  });
  // CHECK: row: kernel 'row_sums' faulted at {{.*}}: row: index 2 is out of bounds for size 2
  attempt("row", s, [&] { cxo::launch<row_sums>(s, {.block = {1, 3}}, in, out); });
  // CHECK: depth: cannot launch kernel 'row_sums': it uses cxo::thread::index_2d()
  attempt("depth", s, [&] { cxo::launch<row_sums>(s, {.grid = {1, 1, 2}}, in, sums); });
  // CHECK: in place: cannot launch kernel 'transpose': the writable slice 'out' overlaps 'in'
  attempt("in place", s, [&] {
    cxo::launch<transpose>(s, config, matrix_view(out, 2, 3), matrix_view(out, 3, 2));
  });
  // CHECK: size: a matrix's rows times its columns is not the size of its slice
  attempt("size", s, [&] { matrix_view(in, 2, (std::size_t{1} << 63) + 3).rows(); });
  // CHECK: width: the size of a matrix's slice is not a multiple of its width
  attempt("width", s, [&] { cxo::launch<row_sums>(s, {}, wide, sums); });
  // CHECK: part: column: index 3 is out of bounds for size 3
  attempt("part", s, [&] { (void)matrix_view(in, 2, 3).submatrix(0, 2, 1, 2); });
}
