// Arrays in device memory that have a shape, for the kernels of <cxo/tile.hpp>.
#pragma once

#include <cxo/buffer.hpp>
#include <cxo/copy.hpp>
#include <cxo/detail/tile/view.hpp>
#include <cxo/stream.hpp>

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <type_traits>
#include <utility>
#include <vector>

namespace cxo::tiles {
template <class T, int Rank> class tensor;
} // namespace cxo::tiles

namespace cxo::detail {

template <class T, int Rank> inline constexpr bool is_buffer<tiles::tensor<T, Rank>> = true;

namespace tiling {

// In libcxo_rt. Number `place` of a sequence that depends on the seed alone.
std::uint64_t random_bits(std::uint64_t seed, std::uint64_t place) noexcept;
double random_normal(std::uint64_t seed, std::uint64_t place) noexcept;

// For integers it can hold one more than the greatest, but for those of 64 bits.
template <class T>
using random_bound = std::conditional_t<integer<T> && sizeof(T) < 8, std::int64_t, widened<T>>;

} // namespace tiling
} // namespace cxo::detail

namespace cxo::tiles {

// A `buffer` with a shape, in row-major order. It goes wherever a buffer does, and also converts to
// a `tensor_view` and to a partition. Views do not keep it alive.
template <class T, int Rank> class tensor : public buffer<T> {
public:
  using value_type = typename tensor_view<T, Rank>::value_type;
  static constexpr int rank = Rank;

  tensor() = default;

  // Throws unless `elements` has as many as the shape.
  tensor(buffer<T> &&elements, coordinates<Rank> shape)
      : buffer<T>(std::move(checked(elements, shape))), shape_(shape) {}

  tensor(tensor &&other) noexcept
      : buffer<T>(static_cast<buffer<T> &&>(other)), shape_(std::exchange(other.shape_, {})) {}
  tensor &operator=(tensor &&other) noexcept {
    shape_ = std::exchange(other.shape_, {});
    buffer<T>::operator=(static_cast<buffer<T> &&>(other));
    return *this;
  }

  [[nodiscard]] static tensor uninitialized(stream &s, coordinates<Rank> shape) {
    return {buffer<T>::uninitialized(s, count(shape)), shape};
  }
  [[nodiscard]] static tensor zeros(stream &s, coordinates<Rank> shape) {
    return {buffer<T>::zeroed(s, count(shape)), shape};
  }
  [[nodiscard]] static tensor ones(stream &s, coordinates<Rank> shape) { return full(s, shape, 1); }

  template <detail::tiling::scalar U>
  [[nodiscard]] static tensor full(stream &s, coordinates<Rank> shape, U value) {
    tensor result = uninitialized(s, shape);
    cxo::fill(s, result, detail::tiling::scalar_as<T>(value));
    return result;
  }

  // Throws unless there are as many `values` as the shape has elements.
  template <detail::host_range<const T> Range = std::initializer_list<T>>
  [[nodiscard]] static tensor from_host(stream &s, coordinates<Rank> shape, const Range &values) {
    tensor result = uninitialized(s, shape);
    result.copy_from(s, values);
    return result;
  }

  // 0, 1, 2 and so on, in row-major order.
  [[nodiscard]] static tensor arange(stream &s, coordinates<Rank> shape) {
    return generate(s, shape, [](std::size_t i) { return i; });
  }

  // Evenly spread from `low` to below `high`, and then rounded to T. The host makes these numbers,
  // so a seed gives the same on every device.
  [[nodiscard]] static tensor
  random(stream &s, coordinates<Rank> shape, std::uint64_t seed,
         detail::tiling::random_bound<T> low = 0,
         detail::tiling::random_bound<T> high = std::is_integral_v<T> ? 2 : 1) {
    using W = decltype(low);
    detail::tiling::insist(low < high, "random takes a low bound that is below the high one");
    if constexpr (std::is_integral_v<T>)
      detail::tiling::insist(static_cast<T>(low) == low && static_cast<T>(high - 1) == high - 1,
                             "random takes bounds whose numbers fit in the tensor's elements");
    else
      detail::tiling::insist(__builtin_isfinite(low) && __builtin_isfinite(high),
                             "random takes finite bounds");
    return generate(s, shape, [&](std::size_t i) {
      const std::uint64_t bits = detail::tiling::random_bits(seed, i);
      if constexpr (std::is_integral_v<T>) {
        const auto first = static_cast<std::uint64_t>(low);
        return first + bits % (static_cast<std::uint64_t>(high) - first);
      } else {
        constexpr int digits = std::numeric_limits<W>::digits;
        const W share = static_cast<W>(bits >> (64 - digits)) / static_cast<W>(1ULL << digits);
        const W value = low * (1 - share) + high * share;
        return value >= low && value < high ? value : low;
      }
    });
  }

  // The same, from a normal distribution.
  [[nodiscard]] static tensor random_normal(stream &s, coordinates<Rank> shape, std::uint64_t seed,
                                            double mean = 0, double deviation = 1)
    requires(!std::is_integral_v<T>)
  {
    return generate(s, shape, [&](std::size_t i) {
      return mean + deviation * detail::tiling::random_normal(seed, i);
    });
  }

  coordinates<Rank> shape() const noexcept { return shape_; }
  int extent(int axis) const { return shape_[axis]; }

  tensor_view<T, Rank> view() CXO_LIFETIME_BOUND { return {*this, shape_}; }
  tensor_view<const T, Rank> view() const CXO_LIFETIME_BOUND { return {*this, shape_}; }
  operator tensor_view<T, Rank>() CXO_LIFETIME_BOUND { return view(); }
  operator tensor_view<const T, Rank>() const CXO_LIFETIME_BOUND { return view(); }

private:
  static std::size_t count(coordinates<Rank> shape) {
    detail::tiling::row_major(shape); // It throws if a stride is too long.
    return detail::tiling::volume_of(shape);
  }

  static buffer<T> &checked(buffer<T> &elements, coordinates<Rank> shape) {
    detail::tiling::insist(elements.size() == count(shape),
                           "the buffer does not have as many elements as the tensor's shape");
    return elements;
  }

  template <class F> static tensor generate(stream &s, coordinates<Rank> shape, F value_at) {
    tensor result = uninitialized(s, shape);
    std::vector<T> values(result.size());
    for (std::size_t i = 0; i < values.size(); ++i)
      values[i] = detail::tiling::scalar_as<T>(value_at(i));
    result.copy_from(s, values);
    return result;
  }

  coordinates<Rank> shape_;
};

} // namespace cxo::tiles

namespace cxo {
using tiles::tensor;
using tiles::tensor_view;
} // namespace cxo
