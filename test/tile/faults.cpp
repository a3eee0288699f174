// Faults name the user's line and leave the device usable; launches and views refuse what is wrong.
//
// REQUIRES: tileiras
// RUN: %cxx -O1 %s -o %t
// RUN: %run %t | FileCheck %s
#include "Inputs/expect.hpp"

#include <cassert>
#include <cmath>

using input = cxo::tensor_view<const int, 1>;
using vector = cxo::tensor<int, 1>;

[[cxo::tile_kernel, cxo::tile_aligned]] void total(input in, ct::partition<int, 4> out, int first,
                                                   int last) {
  cxo::precondition(last < 1000, "last is small");
  cxo::tile<int, 4> sum;
  for (int k = first; k < last; ++k)
    // CHECK: kernel 'total' faulted at {{.*}}faults.cpp:[[@LINE+2]] in block {{.*}}: tile: index 3 is out of bounds for size 3
    // CHECK-NEXT: faults.cpp:[[@LINE+1]] {{.*}} as a signed number it is -1
    sum += ct::load<4>(in, k);
  // CHECK-NEXT: faults.cpp:[[@LINE+1]] {{.*}}: assertion failed: ct::all(sum < 20)
  assert(ct::all(sum < 20));
  out.store(sum);
}

[[cxo::tile_kernel, cxo::tile_aligned]] void strides(cxo::tensor_view<const int, 2> in,
                                                     ct::partition<int, 4> out, int step) {
  cxo::tile<int, 1, 4> sum;
  // A GPU names the loop, and the CPU device the load.
  // CHECK-NEXT: faults.cpp:{{[0-9]+}} {{.*}}{{step is not positive|it is -1}}
  for (int k = 0; k < 3; k += step)
    sum += ct::load<1, 4>(in, {k, 0});
  // CHECK-NEXT: faults.cpp:[[@LINE+1]] {{.*}}: tile: index 3 is out of bounds for size 3
  sum -= ct::load<1, 4>(in, {step, 0});
  out.store(ct::reshape<4>(sum));
}

[[cxo::tile_kernel, cxo::tile_aligned]] void both(ct::partition<int, 4> a,
                                                  ct::partition<int, 8> b) {
  a.store(1);
  b.store(2);
}

[[cxo::tile_kernel]] void show(int n, float x) {
  ct::print("n = ", n, ", 100% of ", ct::iota<2, 2>() + n, " and ", cxo::tile<cxo::half, 2>(x),
            "\n");
  std::printf("%s: %4d %.2f %zu%%\n", "printf", n, x, sizeof x);
}

int main() {
  cxo::stream s;
  const auto in = vector::arange(s, 12);
  auto out = vector::zeros(s, 4), later = vector::zeros(s, 4), longer = vector::zeros(s, 24);
  show_error(s, [&] {
    cxo::launch<total>(s, in, out, 0, 4);
    cxo::launch<total>(s, in, later, 0, 1);
  });
  expect(later.to_vector(s)[1] == 0, "skipping after a fault");
  show_error(s, [&] { cxo::launch<total>(s, in, out, -1, 1); });
  show_error(s, [&] { cxo::launch<total>(s, in, out, 0, 3); });
  for (const int step : {-1, 3})
    show_error(s, [&] { cxo::launch<strides>(s, in.view().reshaped(3, 4), out, step); });
  // CHECK-NEXT: no error
  show_error(s, [&] { cxo::launch<total>(s, in, out, 9, 9); });
  cxo::launch<total>(s, in, out, 0, 2);
  expect(out.to_vector(s)[3] == 10, "a launch after a fault");

  // CHECK-NEXT: last is small
  show_error(s, [&] { cxo::launch<total>(s, in, out, 0, 1000); });
  // CHECK-NEXT: 'in' be an aligned tensor
  show_error(s, [&] { cxo::launch<total>(s, in.view().subview(0, 1, 8), out, 0, 1); });
  // CHECK-NEXT: 'out' overlaps 'in'
  show_error(s, [&] { cxo::launch<total>(s, out, out, 0, 1); });
  // CHECK-NEXT: its partitions differ: 'a' has 1 part and 'b' has 3 parts
  show_error(s, [&] { cxo::launch<both>(s, out, longer); });
  // CHECK-NEXT: the grid is {{.*}} and 'out' has 6 parts
  show_error(s, [&] { cxo::launch<total>(s, ct::grid(2), in, longer, 0, 1); });
  // CHECK-NEXT: cannot be partitioned if its elements may share addresses
  show_error(s, [&] { cxo::launch<total>(s, in, cxo::tensor_view<int, 1>(out, 8, 0), 0, 1); });
  // CHECK-NEXT: tensor: index 14 is out of bounds for size 12
  show_error(s, [&] { cxo::tensor_view<const int, 2>(in, {3, 5}); });
  // CHECK-NEXT: a reshape must keep the number of elements
  show_error(s, [&] { in.view().reshaped(5, 2); });
  // CHECK-NEXT: only a contiguous tensor can be reshaped
  show_error(s, [&] { in.view().reshaped(3, 4).transposed().reshaped(12); });
  // CHECK-NEXT: only a contiguous tensor makes a slice
  show_error(s, [&] { in.view().reshaped(3, 4).subview(1, 0, 2).elements(); });
  // CHECK-NEXT: random takes bounds whose numbers fit
  show_error(s, [&] { static_cast<void>(cxo::tensor<std::uint8_t, 1>::random(s, 4, 1, 0, 257)); });
  // CHECK-NEXT: random takes finite bounds
  show_error(s, [&] { static_cast<void>(cxo::tensor<float, 1>::random(s, 4, 1, 0, INFINITY)); });
  // CHECK-NEXT: an extent of a tensor must be from 0 to 2^31 - 1
  show_error(s, [&] { static_cast<void>(vector::zeros(s, std::size_t{1} << 32)); });

  std::fflush(stdout);
  // CHECK-NEXT: n = -1, 100% of {{\[\[}}-1, 0], [1, 2]] and [0.500000, 0.500000]
  // CHECK-NEXT: printf: -1 0.50 4%
  cxo::launch<show>(s, ct::grid(1), -1, 0.5F);
  s.sync();
  return failures != 0;
}
