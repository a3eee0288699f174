// A view of device memory with a shape and strides.
//
// Guaranteed: no view that is made from another reaches outside it, and a launch is refused if a
// view that a kernel may write overlaps another argument.
#pragma once

#include <cxo/detail/tile/value.hpp>
#include <cxo/slice.hpp>

#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace cxo::detail::tiling {

CXO_INLINE constexpr void insist(bool holds, const char *text) {
  if (!holds) [[unlikely]]
    misfit(site_kind::message, text);
}

// Stops at 2^62, which is more than any memory holds.
template <int Rank>
CXO_INLINE constexpr std::size_t volume_of(const tiles::coordinates<Rank> &form) {
  constexpr std::size_t most = std::size_t{1} << 62;
  std::size_t product = 1;
  for (int axis = 0; axis < Rank; ++axis) {
    insist(form.values[axis] >= 0, "an extent of a tensor must be from 0 to 2^31 - 1");
    const auto extent = static_cast<std::size_t>(form.values[axis]);
    product = extent != 0 && product > most / extent ? most : product * extent;
  }
  return product;
}

template <int Rank>
CXO_INLINE constexpr tiles::coordinates<Rank> row_major(const tiles::coordinates<Rank> &form) {
  tiles::coordinates<Rank> strides;
  std::int64_t stride = 1;
  for (int axis = Rank - 1; axis >= 0; --axis) {
    insist(form.values[axis] >= 0, "an extent of a tensor must be from 0 to 2^31 - 1");
    insist(stride <= __INT_MAX__, "a stride of a tensor must be from 0 to 2^31 - 1");
    strides.values[axis] = static_cast<int>(stride);
    stride *= form.values[axis];
  }
  return strides;
}

} // namespace cxo::detail::tiling

namespace cxo::tiles {

// Tile kernels load from it if T is const, and otherwise may also scatter to it. What does not fit
// is a `cxo::error` on the host and a fault in a kernel. It does not keep its memory alive.
template <class T, int Rank> class CXO_ROLE("tensor") tensor_view {
  static_assert(detail::tiling::tile_element<std::remove_const_t<T>> &&
                    !detail::tiling::one_of<std::remove_const_t<T>, bool, float4_e2m1>,
                "a tensor holds integers or floats of 8 to 64 bits; keep masks, and pairs of 4-bit "
                "floats, in std::uint8_t");
  static_assert(Rank >= 1 && Rank <= detail::tiling::max_rank,
                "a tensor has from 1 to 6 dimensions");

public:
  using element_type = T;
  using value_type = std::remove_const_t<T>;
  static constexpr int rank = Rank;

  tensor_view() = default;

  // The start of `memory`, in row-major order.
  CXO_INLINE tensor_view(slice<T> memory, coordinates<Rank> shape)
      : tensor_view(memory, shape, detail::tiling::row_major(shape)) {}

  // Strides count elements. One of 0 repeats them.
  CXO_INLINE tensor_view(slice<T> memory, coordinates<Rank> shape, coordinates<Rank> strides)
      : tensor_view(memory.data(), shape, strides) {
    for (int axis = 0; axis < Rank; ++axis)
      detail::tiling::insist(shape.values[axis] >= 0 && strides.values[axis] >= 0,
                             "the extents and strides of a tensor must be from 0 to 2^31 - 1");
    detail::check_part("tensor", 0, span_, memory.size());
  }

  template <class U>
    requires std::is_same_v<const U, T>
  CXO_INLINE tensor_view(const tensor_view<U, Rank> &other) noexcept
      : tensor_view(other.data_, other.shape(), other.strides()) {}

  // As in `std::mdspan`, it is not `data()`, or copies would take any view for a contiguous range.
  CXO_INLINE T *data_handle() const noexcept { return data_; }
  CXO_INLINE coordinates<Rank> shape() const noexcept { return shape_; }
  CXO_INLINE coordinates<Rank> strides() const noexcept { return strides_; }
  CXO_INLINE int extent(int axis) const { return shape_[axis]; }
  CXO_INLINE int stride(int axis) const { return strides_[axis]; }
  // The number of elements.
  CXO_INLINE std::size_t size() const { return detail::tiling::volume_of(shape_); }

  // Whether the elements lie in row-major order with no gaps.
  CXO_INLINE bool is_contiguous() const noexcept {
    bool contiguous = true;
    std::size_t stride = 1;
    for (int axis = Rank - 1; axis >= 0; --axis) {
      contiguous &=
          shape_.values[axis] == 1 || static_cast<std::size_t>(strides_.values[axis]) == stride;
      stride *= static_cast<std::size_t>(shape_.values[axis]);
    }
    return contiguous || span_ == 0;
  }

  // The elements, which must be contiguous.
  CXO_INLINE slice<T> elements() const {
    detail::tiling::insist(is_contiguous(), "only a contiguous tensor makes a slice");
    return slice<T>(data_, span_);
  }

  // Whether it suits a GPU's widest accesses: it is not empty, its rows have no gaps, and their
  // length, their start and the other strides are positive multiples of 16 bytes.
  CXO_INLINE bool is_aligned() const noexcept {
    constexpr int bytes = detail::tiling::alignment, run = bytes / sizeof(T);
    bool aligned = span_ != 0 && reinterpret_cast<std::uintptr_t>(data_) % bytes == 0 &&
                   strides_.values[Rank - 1] == 1 && shape_.values[Rank - 1] % run == 0;
    for (int axis = 0; axis < Rank - 1; ++axis)
      aligned &= strides_.values[axis] > 0 && strides_.values[axis] % run == 0;
    return aligned;
  }

  // The `count` places from `first` on along one axis.
  CXO_INLINE tensor_view subview(int axis, std::int64_t first, std::int64_t count) const {
    detail::check_part("subview", static_cast<std::size_t>(first), static_cast<std::size_t>(count),
                       static_cast<std::size_t>(shape_[axis]));
    coordinates<Rank> shape = shape_;
    shape.values[axis] = static_cast<int>(count);
    return {data_ + first * strides_.values[axis], shape, strides_};
  }

  // One place along the first axis: a view of the other axes, or if there are none, the element,
  // which only a kernel may touch.
  CXO_INLINE decltype(auto) operator[](std::int64_t index) const {
    if (static_cast<std::size_t>(index) >= static_cast<std::size_t>(shape_.values[0])) [[unlikely]]
      detail::misfit(detail::site_kind::bounds, nullptr, static_cast<std::size_t>(index),
                     static_cast<std::size_t>(shape_.values[0]));
    T *const first = data_ + index * strides_.values[0];
    if constexpr (Rank == 1)
      return *first;
    else
      return detail::tiling::with_axes<Rank - 1>([&]<int... Axes> {
        return tensor_view<T, Rank - 1>(first, {shape_.values[Axes + 1]...},
                                        {strides_.values[Axes + 1]...});
      });
  }

  // Axis `i` of the result is axis `order[i]` of this.
  CXO_INLINE tensor_view permuted(coordinates<Rank> order) const {
    return detail::tiling::with_axes<Rank>([&]<int... Axes>() __attribute__((always_inline)) {
      const tensor_view result(data_, {shape_[order.values[Axes]]...},
                               {strides_[order.values[Axes]]...});
      detail::tiling::insist(((1 << order.values[Axes]) | ...) == (1 << Rank) - 1,
                             "permuted takes each axis once");
      return result;
    });
  }

  // Swaps the last two axes.
  CXO_INLINE tensor_view transposed() const
    requires(Rank >= 2)
  {
    return detail::tiling::with_axes<Rank - 2>(
        [&]<int... Leading> { return permuted({Leading..., Rank - 1, Rank - 2}); });
  }

  // The same elements, which must be contiguous, in another shape.
  template <class... I>
    requires(std::is_integral_v<I> && ...)
  CXO_INLINE tensor_view<T, sizeof...(I)> reshaped(I... extents) const {
    const coordinates<sizeof...(I)> shape(extents...);
    detail::tiling::insist(is_contiguous(), "only a contiguous tensor can be reshaped");
    detail::tiling::insist(detail::tiling::volume_of(shape) == span_,
                           "a reshape must keep the number of elements");
    return {data_, shape, detail::tiling::row_major(shape)};
  }

private:
  template <class, int> friend class tensor_view;

  CXO_INLINE tensor_view(T *data, coordinates<Rank> shape, coordinates<Rank> strides) noexcept
      : data_(data), shape_(shape), strides_(strides) {
    detail::tiling::with_axes<Rank>([&]<int... Axes> {
      constexpr std::size_t most = std::size_t{1} << 60;
      span_ = static_cast<bool>(((shape.values[Axes] == 0) | ...))
                  ? 0
                  : (std::size_t{1} + ... +
                     detail::least(most, (static_cast<std::size_t>(shape.values[Axes]) - 1) *
                                             static_cast<std::size_t>(strides.values[Axes])));
    });
  }

  // The compiler and the launch know this layout.
  T *data_ = nullptr;
  // From the first element to past the last.
  std::size_t span_ = 0;
  coordinates<Rank> shape_, strides_;
};

// How many tiles of `size` cover `extent`.
CXO_INLINE constexpr int tile_count(int extent, int size) noexcept {
  const auto each = static_cast<unsigned>(size);
  return static_cast<int>((static_cast<unsigned>(extent > 0 ? extent : 0) + each - 1) / each);
}

} // namespace cxo::tiles
