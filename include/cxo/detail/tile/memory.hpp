// Reading and writing tensors by whole tiles.
//
// A block sees its own reads and writes in the order of the source.
#pragma once

#include <cxo/detail/tile/reduce.hpp>
#include <cxo/detail/tile/view.hpp>

#include <cstdint>
#include <limits>
#include <type_traits>

namespace cxo::tiles {

// What a load gives for the part of a tile that lies past the tensor's edge. A type with no
// infinity has its greatest or its lowest value in place of one, and integers have 0 for `nan`.
enum class padding : std::uint8_t { zero, negative_zero, nan, infinity, negative_infinity };

// These must be constants. Only `pad` changes results.
struct access_options {
  padding pad = padding::zero;
  // From 1, for data that is likely in a cache, to 10, for the deepest prefetch. 0 is no hint.
  int latency = 0;
  // Whether the GPU may use its tensor memory accelerator.
  bool tma = true;
};

} // namespace cxo::tiles

namespace cxo::detail::tiling {

template <class T> CXO_INLINE constexpr T padding_value(tiles::padding pad) noexcept {
  using enum tiles::padding;
  if constexpr (std::is_same_v<T, float8_e8m0>)
    return T::from_bits(pad == nan ? 255 : pad == infinity ? 254 : 0);
  else
    return pad == infinity            ? top<T>
           : pad == negative_infinity ? bottom<T>
           : pad == nan               ? std::numeric_limits<T>::quiet_NaN()
           : pad == negative_zero     ? static_cast<T>(-T())
                                      : T();
}

CXO_INLINE std::uint64_t packed(access_detail detail) noexcept {
  return __builtin_bit_cast(std::uint64_t, detail);
}

CXO_INLINE std::uint64_t packed(const tiles::access_options &options, bool pads) noexcept {
  return packed({.padding = pads ? static_cast<fill>(options.pad) : fill::zero,
                 .latency = static_cast<std::uint8_t>(
                     options.latency < 0 || options.latency > 255 ? 255 : options.latency),
                 .no_tma = !options.tma});
}

// Copies the part of the tile at `index` that is within the tensor, to the tile or from it.
template <bool Stores, class Element, class T>
[[gnu::noinline]] void move_tile(Element *elements, const shape &form, T *memory,
                                 const int *extents, const int *strides,
                                 const int *index) noexcept {
  const int last = form.rank - 1, width = form.extents[last];
  const int left = extents[last] - index[last] * width, count = left < width ? left : width;
  const std::int64_t step = strides[last];
  for_rows(form, [&](int row, const int *at) {
    std::int64_t offset = 0;
    for (int axis = 0; axis <= last; ++axis) {
      const int place = index[axis] * form.extents[axis] + at[axis];
      if (place >= extents[axis])
        return;
      offset += std::int64_t{place} * strides[axis];
    }
    for (int i = 0; i < count; ++i)
      if constexpr (Stores)
        memory[offset + i * step] = elements[row * width + i];
      else
        elements[row * width + i] = memory[offset + i * step];
  });
}

template <op Operation, class Tile, class T, int Rank, class... Stored>
CXO_INLINE handle access_tile(const tiles::tensor_view<T, Rank> &view,
                              tiles::coordinates<Rank> index, std::uint64_t detail,
                              Stored... stored) noexcept {
  return with_axes<Rank>([&]<int... Axes> {
    return __cxo_tile_access(Operation, code_of<Tile>, detail, handle(), view.data_handle(),
                             view.extent(Axes)..., view.stride(Axes)..., index.values[Axes]...,
                             stored...);
  });
}

// Which elements of the tile at `index` are within a tensor of that shape.
template <int... E>
CXO_INLINE tile<bool, E...> within(tiles::coordinates<sizeof...(E)> extents,
                                   tiles::coordinates<sizeof...(E)> index) noexcept {
  return with_axes<sizeof...(E)>([&]<int... Axes> {
    const auto along = [&]<int Axis, int Extent> {
      const std::int64_t left = extents.values[Axis] - std::int64_t{index.values[Axis]} * Extent;
      return tiles::iota<(Axes == Axis ? Extent : 1)...>() <
             (index.values[Axis] < 0 || left < 0 ? 0 : static_cast<int>(left));
    };
    return (along.template operator()<Axes, E>() && ...);
  });
}

// The index has been checked.
template <int... E, class T, int Rank>
CXO_INLINE auto load_tile(const tiles::tensor_view<T, Rank> &from, tiles::coordinates<Rank> index,
                          const tiles::access_options &options) noexcept {
  using V = std::remove_const_t<T>;
  using result = tile<V, E...>;
  result loaded{blank()};
  if (on_gpu()) {
    inside::set(loaded, access_tile<op::load, result>(from, index, packed(options, real<V>)));
    if constexpr (!real<V>)
      if (options.pad != tiles::padding::zero)
        loaded =
            tiles::select(within<E...>(from.shape(), index), loaded, padding_value<V>(options.pad));
  } else {
    fill_elements(inside::data(loaded), result::size(), padding_value<V>(options.pad));
    move_tile<false>(inside::data(loaded), shape_of<result>,
                     static_cast<const V *>(from.data_handle()), from.shape().values,
                     from.strides().values, index.values);
  }
  return loaded;
}

template <int... E, class T, int Rank, class X>
CXO_INLINE void store_tile(const tiles::tensor_view<T, Rank> &to, tiles::coordinates<Rank> index,
                           const X &values, const tiles::access_options &options) noexcept {
  const auto &x = tiling::fitted<T, E...>(values);
  if (on_gpu())
    access_tile<op::store, tile<T, E...>>(to, index, packed(options, false), inside::id(x));
  else
    move_tile<true>(inside::data(x), shape_of<tile<T, E...>>, to.data_handle(), to.shape().values,
                    to.strides().values, index.values);
}

} // namespace cxo::detail::tiling

namespace cxo::tiles {

// Cuts a tensor into tiles of this shape, and reads the one at `index`, which counts tiles. Faults
// if that one lies wholly outside the tensor.
template <int... E, class T, int Rank>
CXO_INLINE auto load(const tensor_view<T, Rank> &from,
                     std::type_identity_t<coordinates<Rank>> index,
                     access_options options = {}) noexcept {
  namespace in = detail::tiling;
  static_assert(sizeof...(E) == Rank, "load takes an extent for each of the tensor's dimensions, "
                                      "as in load<64, 32>(matrix, {i, j})");
  if constexpr (sizeof...(E) == Rank)
    return in::with_axes<Rank>([&]<int... Axes>() __attribute__((always_inline)) {
      return in::load_tile<E...>(
          from, {in::checked(index.values[Axes], tile_count(from.extent(Axes), E))...}, options);
    });
}

// Which elements of that tile are the tensor's own, and not padding.
template <int... E, class T, int Rank>
CXO_INLINE tile<bool, E...> in_bounds(const tensor_view<T, Rank> &of,
                                      std::type_identity_t<coordinates<Rank>> index) noexcept {
  static_assert(sizeof...(E) == Rank, "in_bounds takes an extent for each dimension");
  return detail::tiling::within<E...>(of.shape(), index);
}

template <class... Args>
CXO_REFUSED("a block stores to the tiles that it owns, as in out.store(tile) for a partition; to "
            "write elsewhere, use cxo::tiles::scatter")
void store(const Args &...);

} // namespace cxo::tiles
