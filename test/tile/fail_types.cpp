// Shapes and types that do not match are compile errors.
//
// RUN: not %cxx -fsyntax-only -ferror-limit=0 %s 2>&1 | FileCheck %s
#include <cxo/tile.hpp>

namespace ct = cxo::tiles;
using cxo::tile;

[[cxo::tile_kernel]] void fine(cxo::tensor_view<const float, 1>, ct::partition<float, 8>) {}
[[cxo::tile_kernel]] void gridless(int) {}

void misuse(cxo::stream &s, cxo::tensor<float, 1> &x, const cxo::tensor<float, 1> &fixed,
            cxo::tensor_view<const float, 2> in, ct::partition<float, 4, 8> out) {
  const tile<float, 4, 8> a;
  // CHECK-DAG: each extent of a tile must be a power of two
  tile<float, 3> odd;
  // CHECK-DAG: these tiles' shapes do not match
  a + tile<float, 8, 4>();
  // CHECK-DAG: these tiles' element types differ
  a + tile<int, 4, 8>();
  // CHECK-DAG: a tile of integers does not mix with a floating-point scalar
  ct::iota<4>() * 0.5;
  // CHECK-DAG: fail_types.cpp:[[@LINE+1]]:{{.*}} warning: this number does not fit
  static_cast<void>(tile<std::uint8_t, 4>() < 256);
  // CHECK-DAG: reshape must keep the number of elements
  ct::reshape<16>(a);
  // CHECK-DAG: a product takes tiles of M by K and of K by N
  ct::matmul(a, a);
  // CHECK-DAG: the tile has no such axis
  ct::sum<2>(a);
  // CHECK-DAG: load takes an extent for each of the tensor's dimensions
  ct::load<4>(in, {0, 0});
  // CHECK-DAG: this tensor_view is read-only
  ct::scatter(in, ct::at(0, ct::iota<4>()), 1);
  // CHECK-DAG: the values do not have the shape of the places that they go to
  out.store(tile<float, 2, 4, 8>());
  // CHECK-DAG: fail_types.cpp:[[@LINE+1]]:{{.*}} a tile is not one truth value
  if (a > 0)
    // CHECK-DAG: fail_types.cpp:[[@LINE+1]]:{{.*}} must not be const where the kernel writes
    cxo::launch<fine>(s, x, fixed);
  // CHECK-DAG: fail_types.cpp:[[@LINE+1]]:{{.*}} this kernel has no partition
  cxo::launch<gridless>(s, 1);
  // CHECK-DAG: fail_types.cpp:[[@LINE+1]]:{{.*}} follows from its partitions
  cxo::launch<fine>(s, {4}, fixed, x);
  // CHECK-DAG: fail_types.cpp:[[@LINE+1]]:{{.*}} follows from its partitions
  cxo::launch<fine>(cxo::prepared_launch<fine>({}, {}), fixed, x);
  // CHECK-DAG: this launch has no stream
  cxo::launch<fine>(fixed, x);
  // CHECK-DAG: fail_types.cpp:[[@LINE+1]]:{{.*}} a lambda is a tile kernel
  cxo::launch(s, [](auto) {}, x);
  // CHECK-DAG: fail_types.cpp:[[@LINE+1]]:{{.*}} a lambda is a tile kernel
  cxo::launch(s, ct::grid(1), [](int) {}, x);
  // CHECK-DAG: fail_types.cpp:[[@LINE+1]]:{{.*}} a block stores to the tiles that it owns
  ct::store(in, 0, a);
  // CHECK-DAG: fail_types.cpp:[[@LINE+1]]:{{.*}} the axis is a template argument
  ct::sum(a, 1);
  // CHECK-DAG: fail_types.cpp:[[@LINE+1]]:{{.*}} reduce_max finds
  ct::max<1>(a);
  // CHECK-DAG: fail_types.cpp:[[@LINE+1]]:{{.*}} reduce_min finds
  ct::min(a);
  // CHECK-DAG: a tensor holds integers or floats
  cxo::tensor<bool, 1> masks;
  // A view may have gaps, so it is no range.
  // CHECK-DAG: fail_types.cpp:[[@LINE+1]]:{{.*}} no matching function for call to 'copy'
  cxo::copy(s, in, x);
  // CHECK-DAG: fail_types.cpp:[[@LINE+1]]:{{.*}} will be destroyed at the end of the full-expression
  const auto dangling = cxo::tensor<float, 1>::zeros(s, 4).view();
}

// CHECK-DAG: a tensor stays on the host
[[cxo::tile_kernel]] void owning(const cxo::tensor<float, 1> &) {}
