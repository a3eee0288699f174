// Random matrices, and a plain product to check the fast one with.
#pragma once

#include <cxo/algorithm.hpp>
#include <cxo/cxo.hpp>
#include <cxo/half.hpp>

#include <cmath>
#include <cstdint>

namespace reference {

using cxo::bfloat16;

// Values from -1 to 1, by SplitMix64.
inline cxo::buffer<bfloat16> random_values(cxo::stream &s, std::size_t count, std::uint64_t seed) {
  auto values = cxo::buffer<bfloat16>::uninitialized(s, count);
  const auto draw = [seed](cxo::disjoint_slice<bfloat16> out) {
    const auto i = cxo::thread::index_1d();
    std::uint64_t x = ((seed << 40) + i) * 0x9e3779b97f4a7c15;
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
    x = (x ^ x >> 27) * 0x94d049bb133111eb;
    if (bfloat16 *slot = out.get(i))
      *slot = bfloat16(static_cast<float>(x >> 40) * 0x1p-23f - 1);
  };
  cxo::launch(s, cxo::launch_config::for_elements(count), draw, values);
  return values;
}

// c = a * transpose(b), summed in float.
[[cxo::kernel, cxo::block_dims(16, 16)]] inline void
multiply(cxo::matrix_view<const bfloat16> a, cxo::matrix_view<const bfloat16> b,
         cxo::disjoint_slice<float, cxo::planar<>> c) {
  static cxo::shared_array<float, 16, 17> left, right;
  const auto i = cxo::thread::index_2d();
  const unsigned x = cxo::thread::id().x, y = cxo::thread::id().y;
  float sum = 0;
  for (std::size_t first = 0; first < a.cols(); first += 16) {
    const bfloat16 *from_a = a.get(i.row(), first + x), *from_b = b.get(i.col() - x + y, first + x);
    left[y][x] = from_a ? static_cast<float>(*from_a) : 0;
    right[y][x] = from_b ? static_cast<float>(*from_b) : 0;
    cxo::block::sync();
    for (unsigned l = 0; l < 16; ++l)
      sum += left[y][l] * right[x][l];
    cxo::block::sync();
  }
  if (float *slot = c.get(i))
    *slot = sum;
}

// The product of matrices with such values, in rows of `pitch` elements whose rest is zero.
class product {
public:
  product(cxo::stream &s, cxo::matrix_view<const bfloat16> a, cxo::matrix_view<const bfloat16> b,
          std::size_t pitch)
      : wanted_(cxo::buffer<float>::zeroed(s, a.rows() * pitch)), terms_(a.cols()) {
    cxo::launch<multiply>(
        s, cxo::launch_config::for_matrix(a.rows(), b.rows(), {16, 16}), a, b,
        cxo::matrix_view(wanted_, a.rows(), pitch).submatrix(0, 0, a.rows(), b.rows()));
  }

  // How many elements of `c` are further off than rounding explains.
  std::size_t count_wrong(cxo::stream &s, const cxo::buffer<bfloat16> &c) const {
    auto wrong = cxo::buffer<bool>::uninitialized(s, c.size());
    cxo::transform(s, c, wanted_, wrong, [slack = 1e-6f * terms_](bfloat16 got, float wanted) {
      return !(std::abs(got - wanted) <= std::abs(wanted) / 256 + slack);
    });
    return cxo::reduce(s, wrong, std::size_t{0});
  }

private:
  cxo::buffer<float> wanted_;
  float terms_;
};

} // namespace reference
