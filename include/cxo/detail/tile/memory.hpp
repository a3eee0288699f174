// Reading and writing tensors: by whole tiles, and by elements at computed places.
//
// A block sees its own reads and writes in the order of the source.
#pragma once

#include <cxo/detail/tile/reduce.hpp>
#include <cxo/detail/tile/view.hpp>
#include <cxo/fence.hpp>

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
    return __cxo_tile_access(Operation, code_of<Tile>, detail, handle(), view.data(),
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
    move_tile<false>(inside::data(loaded), shape_of<result>, static_cast<const V *>(from.data()),
                     from.shape().values, from.strides().values, index.values);
  }
  return loaded;
}

template <class T, int Rank, int... E>
CXO_INLINE void store_tile(const tiles::tensor_view<T, Rank> &to, tiles::coordinates<Rank> index,
                           const tile<T, E...> &x, const tiles::access_options &options) noexcept {
  if (on_gpu())
    access_tile<op::store, tile<T, E...>>(to, index, packed(options, false), inside::id(x));
  else
    move_tile<true>(inside::data(x), shape_of<tile<T, E...>>, to.data(), to.shape().values,
                    to.strides().values, index.values);
}

} // namespace cxo::detail::tiling

namespace cxo::tiles {

// Cuts a tensor into tiles of this shape, and reads the one at `index`, which counts tiles. Faults
// if that one lies wholly outside the tensor.
template <int... E, class T, int Rank>
CXO_INLINE tile<std::remove_const_t<T>, E...> load(const tensor_view<T, Rank> &from,
                                                   std::type_identity_t<coordinates<Rank>> index,
                                                   access_options options = {}) noexcept {
  namespace in = detail::tiling;
  static_assert(sizeof...(E) == Rank, "load takes an extent for each of the tensor's dimensions");
  return in::with_axes<Rank>([&]<int... Axes> {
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

// A tile of places in a tensor of `Rank` dimensions, as `at` makes it.
template <int Rank, int... E> struct places {
  tile<std::int64_t, E...> along[Rank];
  tile<bool, E...> wanted;

  // Only those for which `mask` holds.
  template <class Mask> CXO_INLINE places where(const Mask &mask) const noexcept {
    places fewer = *this;
    fewer.wanted &= mask;
    return fewer;
  }
};

// Takes a tile of integers or an integer for each axis, and broadcasts them to one shape.
template <class... Each>
  requires detail::tiling::operands<Each...>
CXO_INLINE auto at(const Each &...each) noexcept {
  namespace in = detail::tiling;
  static_assert((in::integer<typename in::value_of<Each>::type> && ...), "places are integers");
  constexpr in::shape common = in::shape_in<Each...>();
  const auto wide = []<class X>(const X &x) {
    if constexpr (in::is_tile<X>)
      return tiles::cast<std::int64_t>(x);
    else
      return static_cast<std::int64_t>(x);
  };
  return in::with_axes<common.rank>([&]<int... Axes> {
    return places<sizeof...(Each), common.extents[Axes]...>{
        {in::stretched<std::int64_t, common>(wide(each))...}, in::tile_of<bool, common>(true)};
  });
}

} // namespace cxo::tiles

namespace cxo::detail::tiling {

// Off a GPU, `step(element, i)` is called for each place that is wanted and within the tensor.
template <op Operation, class T, int Rank, int Given, int... E, class Step, class... Values>
CXO_INLINE auto access_places(const tiles::tensor_view<T, Rank> &view,
                              const tiles::places<Given, E...> &at, access_detail detail,
                              std::remove_const_t<T> otherwise, Step step,
                              const Values &...values) noexcept {
  static_assert(Given == Rank, "cxo::tiles::at takes a place for each of the tensor's dimensions");
  static_assert(Operation == op::gather || !std::is_const_v<T>, "this tensor_view is read-only");
  using result = tile<std::remove_const_t<T>, E...>;
  return with_axes<Rank>([&]<int... Axes> {
    const auto mask =
        (at.wanted && ... && (tiles::cast<std::uint64_t>(at.along[Axes]) < view.extent(Axes)));
    const auto offsets = ((at.along[Axes] * view.stride(Axes)) + ...);
    result found(otherwise);
    if (on_gpu()) {
      result given{blank()};
      inside::set(given, __cxo_tile_access(Operation, code_of<result>, packed(detail), handle(),
                                           view.data(), inside::id(offsets), inside::id(mask),
                                           inside::id(values)...));
      if constexpr (Operation == op::gather)
        found = given;
      else if constexpr (Operation != op::scatter)
        found = tiles::select(mask, given, found);
    } else {
      for (int i = 0; i < result::size(); ++i)
        if (inside::data(mask)[i])
          inside::data(found)[i] = step(view.data()[inside::data(offsets)[i]], i);
    }
    return found;
  });
}

template <class T, int... E, class X> CXO_INLINE decltype(auto) fitted(const X &x) noexcept {
  constexpr shape form = shape_of<tile<T, E...>>;
  static_assert(common_shape(form, shape_of<X>) == form,
                "the values do not have the shape of the places that they go to");
  return tiling::stretched<T, form>(x);
}

CXO_INLINE constexpr access_detail atomic_detail(order wanted, update change) noexcept {
  return {.ordering = wanted.is(order::relaxed)   ? semantics::relaxed
                      : wanted.is(order::acquire) ? semantics::acquire
                      : wanted.is(order::release) ? semantics::release
                                                  : semantics::acq_rel,
          .change = change};
}

// Replaces `place` with `next(old)`, and returns the old value.
template <class T, class Next> T update_atomically(T &place, Next next) noexcept {
  using bits = std::conditional_t<sizeof(T) == 2, std::uint16_t,
                                  std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>>;
  auto *const word = reinterpret_cast<bits *>(&place);
  bits old = __atomic_load_n(word, __ATOMIC_RELAXED);
  while (!__atomic_compare_exchange_n(
      word, &old, __builtin_bit_cast(bits, static_cast<T>(next(__builtin_bit_cast(T, old)))), true,
      __ATOMIC_ACQ_REL, __ATOMIC_RELAXED)) {
  }
  return __builtin_bit_cast(T, old);
}

template <class T>
concept word = integer<T> && sizeof(T) >= 4;

} // namespace cxo::detail::tiling

namespace cxo::tiles {

// The elements at those places, and `otherwise` for a place that is outside or not wanted.
template <class T, int Rank, int Given, int... E, detail::tiling::scalar Other = int>
CXO_INLINE tile<std::remove_const_t<T>, E...> gather(const tensor_view<T, Rank> &from,
                                                     const places<Given, E...> &at,
                                                     Other otherwise = 0) noexcept {
  namespace in = detail::tiling;
  const auto other = in::scalar_as<std::remove_const_t<T>>(otherwise);
  return in::access_places<in::op::gather>(
      from, at, {}, other, [](const T &place, int) { return place; },
      tile<std::remove_const_t<T>, E...>(other));
}

// Writes a tile or a scalar to those places, but for any that is outside or not wanted. Of writes
// to one place, an unspecified one remains. Avoiding races between blocks is the caller's job.
template <class T, int Rank, int Given, int... E, class X>
CXO_INLINE void scatter(const tensor_view<T, Rank> &to, const places<Given, E...> &at,
                        const X &x) noexcept {
  namespace in = detail::tiling;
  static_assert(!std::is_const_v<T>, "this tensor_view is read-only");
  const auto &values = in::fitted<T, E...>(x);
  in::access_places<in::op::scatter>(
      to, at, {}, T(), [&](T &place, int i) { return place = in::inside::data(values)[i]; },
      values);
}

// Each updates the elements at those places atomically, among all blocks, and returns their old
// values; 0 for a place that is outside or not wanted. `order` is a constant `std::memory_order`,
// of which `seq_cst` is taken as `acq_rel`.
#define CXO_TILE_ATOMIC(name, change, takes, expression)                                           \
  template <class T, int Rank, int Given, int... E, class X>                                       \
  CXO_INLINE tile<T, E...> name(const tensor_view<T, Rank> &to, const places<Given, E...> &at,     \
                                const X &x,                                                        \
                                detail::order order = detail::order::relaxed) noexcept {           \
    using namespace detail::tiling;                                                                \
    static_assert(!std::is_const_v<T>, "this tensor_view is read-only");                           \
    static_assert(takes, #name " does not take this element type");                                \
    const auto &values = fitted<T, E...>(x);                                                       \
    const auto step = [&](T &place, int i) {                                                       \
      return update_atomically(                                                                    \
          place, [b = inside::data(values)[i]]([[maybe_unused]] T a) { return expression; });      \
    };                                                                                             \
    return access_places<op::update>(to, at, atomic_detail(order, update::change), T(), step,      \
                                     values);                                                      \
  }
// clang-format off
CXO_TILE_ATOMIC(atomic_add, add, (word<T> || one_of<T, half, float, double>), wrapping(a) + wrapping(b))
CXO_TILE_ATOMIC(atomic_min, min, word<T>, smallest(a, b))
CXO_TILE_ATOMIC(atomic_max, max, word<T>, greatest(a, b))
CXO_TILE_ATOMIC(atomic_and, bit_and, word<T>, a & b)
CXO_TILE_ATOMIC(atomic_or, bit_or, word<T>, a | b)
CXO_TILE_ATOMIC(atomic_xor, bit_xor, word<T>, a ^ b)
CXO_TILE_ATOMIC(atomic_exchange, exchange, (word<T> || one_of<T, float, double>), b)
// clang-format on
#undef CXO_TILE_ATOMIC

// The same, where an element becomes `desired` only if it equals `expected`.
template <class T, int Rank, int Given, int... E, class X, class Y>
CXO_INLINE tile<T, E...>
atomic_compare_exchange(const tensor_view<T, Rank> &to, const places<Given, E...> &at,
                        const X &expected, const Y &desired,
                        detail::order order = detail::order::relaxed) noexcept {
  using namespace detail::tiling;
  static_assert(word<T>, "atomic_compare_exchange takes integers of 32 or 64 bits");
  const auto &old = fitted<T, E...>(expected);
  const auto &values = fitted<T, E...>(desired);
  const auto step = [&](T &place, int i) {
    return update_atomically(
        place, [&](T a) { return a == inside::data(old)[i] ? inside::data(values)[i] : a; });
  };
  return access_places<op::compare_exchange>(to, at, atomic_detail(order, update::exchange), T(),
                                             step, values, old);
}

} // namespace cxo::tiles
