// Products of matrices, which a GPU gives to its tensor cores.
#pragma once

#include <cxo/detail/tile/math.hpp>

#include <cstdint>
#include <type_traits>

namespace cxo::detail::tiling {

template <class T>
concept byte = integer<T> && sizeof(T) == 1;

template <class A, class B, class Sum>
concept multipliable = (byte<A> && byte<B> && std::is_same_v<Sum, int>) ||
                       (std::is_same_v<A, B> &&
                        ((one_of<A, half, float8_e4m3, float8_e5m2> && one_of<Sum, half, float>) ||
                         (one_of<A, bfloat16, tfloat32, float> && std::is_same_v<Sum, float>) ||
                         (std::is_same_v<A, double> && std::is_same_v<Sum, double>)));

template <class T>
using sum_for = std::conditional_t<integer<T>, int, std::conditional_t<narrow<T>, float, T>>;

consteval shape product_shape(shape a, shape b) {
  const int last = a.rank - 1;
  const bool fit = (a.rank == 2 || a.rank == 3) && a.rank == b.rank &&
                   a.extents[last] == b.extents[last - 1] &&
                   (a.rank == 2 || a.extents[0] == b.extents[0]);
  return fit ? a.with(last, b.extents[last]) : shape{};
}

template <class T>
[[gnu::noinline]] void add_products(T *__restrict sum, const T *a, const T *b, int batches,
                                    int rows, int depth, int cols) noexcept {
  for (int row = 0; row < batches * rows; ++row)
    for (int k = 0; k < depth; ++k) {
      const T factor = a[row * depth + k], *line = b + (row / rows * depth + k) * cols;
      for (int col = 0; col < cols; ++col)
        sum[row * cols + col] =
            static_cast<T>(wrapping(sum[row * cols + col]) + wrapping(factor * line[col]));
    }
}

// Off a GPU.
template <class T, class A, class B, class Sum>
void multiply_add(T *to, const A &a, const B &b, const Sum &sum) noexcept {
  constexpr int last = A::rank - 1;
  const auto left = tiles::cast<widened<T>>(a);
  const auto right = tiles::cast<widened<T>>(b);
  auto total = tiles::cast<widened<T>>(sum);
  tiling::add_products(inside::data(total), inside::data(left), inside::data(right),
                       last == 2 ? A::extent(0) : 1, A::extent(last - 1), A::extent(last),
                       B::extent(last));
  for (int i = 0; i < Sum::size(); ++i)
    to[i] = static_cast<T>(inside::data(total)[i]);
}

template <class A, class B> consteval shape checked_product() {
  constexpr shape result = product_shape(shape_of<A>, shape_of<B>);
  static_assert(result.rank != 0, "a product takes tiles of M by K and of K by N, which may both "
                                  "have one more leading extent, the same in both");
  return result.rank != 0 ? result : shape_of<A>;
}

} // namespace cxo::detail::tiling

namespace cxo::tiles {

// `a * b + sum`, for matrices or for batches of them.
template <class A, int... EA, class B, int... EB, class T, int... E>
CXO_INLINE tile<T, E...> mma(const tile<A, EA...> &a, const tile<B, EB...> &b,
                             const tile<T, E...> &sum) noexcept {
  using namespace detail::tiling;
  static_assert(checked_product<tile<A, EA...>, tile<B, EB...>>() == shape_of<tile<T, E...>>,
                "the sum does not have the shape of the product");
  static_assert(multipliable<A, B, T>,
                "mma adds half or float8 products to half or float; bfloat16, tfloat32 or float "
                "products to float; double products to double; and 8-bit integer products to int");
  return make<tile<T, E...>, op::mma>(
      element_of<A> | element_of<B> << 8, [&](T *to) { multiply_add(to, a, b, sum); }, a, b, sum);
}

// `a * b`, in `float`, `double` or `int`.
template <class A, int... EA, class B, int... EB>
CXO_INLINE auto matmul(const tile<A, EA...> &a, const tile<B, EB...> &b) noexcept {
  using namespace detail::tiling;
  return tiles::mma(a, b, tile_of<sum_for<A>, checked_product<tile<A, EA...>, tile<B, EB...>>()>());
}

// As `mma`, where each run of 16 or 32 elements along K is first multiplied by a scale. A GPU must
// be sm_100 or later.
template <class T, class Scale, int M, int N, int K, int Runs>
CXO_INLINE tile<float, M, N>
mma_scaled(const tile<T, M, K> &a, const tile<Scale, M, Runs> &a_scales, const tile<T, K, N> &b,
           const tile<Scale, Runs, N> &b_scales, const tile<float, M, N> &sum) noexcept {
  using namespace detail::tiling;
  constexpr int run = K / Runs;
  constexpr bool powers = std::is_same_v<Scale, float8_e8m0>;
  static_assert(std::is_same_v<T, float4_e2m1>
                    ? (powers && run == 32) ||
                          (one_of<Scale, float8_e8m0, float8_e4m3> && run == 16)
                    : one_of<T, float8_e4m3, float8_e5m2> && powers && run == 32,
                "mma_scaled takes float8 or float4 with a float8_e8m0 for each 32 elements, or "
                "float4 with a float8_e8m0 or a float8_e4m3 for each 16");
  return make<tile<float, M, N>, op::mma_scaled>(
      0,
      [&](float *to) {
        const auto left = tiles::reshape<M, Runs, run>(tiles::cast<float>(a)) *
                          tiles::reshape<M, Runs, 1>(tiles::cast<float>(a_scales));
        const auto right = tiles::reshape<Runs, run, N>(tiles::cast<float>(b)) *
                           tiles::reshape<Runs, 1, N>(tiles::cast<float>(b_scales));
        multiply_add(to, tiles::reshape<M, K>(left), tiles::reshape<K, N>(right), sum);
      },
      a, b, sum, a_scales, b_scales);
}

// Two 4-bit floats from each byte, the low half first, which doubles the last extent.
template <int... E> CXO_INLINE auto unpack_float4(const tile<std::uint8_t, E...> &bytes) noexcept {
  using namespace detail::tiling;
  constexpr shape from = shape_of<tile<std::uint8_t, E...>>;
  return make<tile_of<float4_e2m1, from.with(from.rank - 1, 2 * from.extents[from.rank - 1])>,
              op::unpack>(
      0,
      [&](float4_e2m1 *to) {
        for (int i = 0; i < 2 * bytes.size(); ++i)
          to[i] = float4_e2m1::from_bits((inside::data(bytes)[i / 2] >> i % 2 * 4) & 15);
      },
      bytes);
}

} // namespace cxo::tiles
