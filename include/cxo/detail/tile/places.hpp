// Reading, writing and atomically updating the elements of a tensor at computed places.
//
// Guaranteed: a place outside the tensor is left out. Races between blocks are the caller's to
// avoid.
#pragma once

#include <cxo/detail/tile/memory.hpp>
#include <cxo/fence.hpp>

#include <cstdint>
#include <type_traits>

namespace cxo::detail::tiling {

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

// Off a GPU, `step(element, i)` is called for each place that is wanted and within the tensor.
template <op Operation, class T, int Rank, int Given, int... E, class Step, class... Values>
CXO_INLINE auto access_places(const tiles::tensor_view<T, Rank> &view,
                              const places<Given, E...> &at, access_detail detail,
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
                                           view.data_handle(), inside::id(offsets),
                                           inside::id(mask), inside::id(values)...));
      if constexpr (Operation == op::gather)
        found = given;
      else if constexpr (Operation != op::scatter)
        found = tiles::select(mask, given, found);
    } else {
      for (int i = 0; i < result::size(); ++i)
        if (inside::data(mask)[i])
          inside::data(found)[i] = step(view.data_handle()[inside::data(offsets)[i]], i);
    }
    return found;
  });
}

CXO_INLINE constexpr access_detail atomic_detail(order wanted, update change) noexcept {
  return {.ordering = wanted.is(order::relaxed)   ? semantics::relaxed
                      : wanted.is(order::acquire) ? semantics::acquire
                      : wanted.is(order::release) ? semantics::release
                                                  : semantics::acq_rel,
          .change = change};
}

// Replaces `place` with `next(old)`, and returns the old value.
template <class T, class Next> T update_atomically(T &place, order wanted, Next next) noexcept {
  using bits = std::conditional_t<sizeof(T) == 2, std::uint16_t,
                                  std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>>;
  auto *const word = reinterpret_cast<bits *>(&place);
  bits old = __atomic_load_n(word, __ATOMIC_RELAXED);
  for (;;) {
    const auto changed = static_cast<T>(next(__builtin_bit_cast(T, old)));
    note_ordering<scope::device>(wanted);
    if (__atomic_compare_exchange_n(word, &old, __builtin_bit_cast(bits, changed), true,
                                    __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
      return __builtin_bit_cast(T, old);
  }
}

template <class T>
concept word = integer<T> && sizeof(T) >= 4;

} // namespace cxo::detail::tiling

namespace cxo::tiles {

// Takes a tile of integers or an integer for each axis, and broadcasts them to one shape. Integers
// alone make a tile of one place.
template <class... Each> CXO_INLINE auto at(const Each &...each) noexcept {
  namespace in = detail::tiling;
  static_assert((in::integer<typename in::value_of<Each>::type> && ...), "places are integers");
  constexpr in::shape common = in::shape_in<tile<int, 1>, Each...>();
  const auto wide = []<class X>(const X &x) {
    if constexpr (in::is_tile<X>)
      return tiles::cast<std::int64_t>(x);
    else
      return static_cast<std::int64_t>(x);
  };
  return in::with_axes<common.rank>([&]<int... Axes> {
    return in::places<sizeof...(Each), common.extents[Axes]...>{
        {in::stretched<std::int64_t, common>(wide(each))...}, in::tile_of<bool, common>(true)};
  });
}

// The elements at those places, and `otherwise` for a place that is outside or not wanted.
template <class T, int Rank, int Given, int... E, detail::tiling::scalar Other = int>
CXO_INLINE tile<std::remove_const_t<T>, E...> gather(const tensor_view<T, Rank> &from,
                                                     const detail::tiling::places<Given, E...> &at,
                                                     Other otherwise = 0) noexcept {
  namespace in = detail::tiling;
  const auto other = in::scalar_operand<std::remove_const_t<T>>(otherwise);
  return in::access_places<in::op::gather>(
      from, at, {}, other, [](const T &place, int) { return place; },
      tile<std::remove_const_t<T>, E...>(other));
}

// Writes a tile or a scalar to those places, but for any that is outside or not wanted. Of writes
// to one place, an unspecified one remains.
template <class T, int Rank, int Given, int... E, class X>
CXO_INLINE void scatter(const tensor_view<T, Rank> &to,
                        const detail::tiling::places<Given, E...> &at, const X &x) noexcept {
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
  CXO_INLINE tile<T, E...> name(const tensor_view<T, Rank> &to,                                    \
                                const detail::tiling::places<Given, E...> &at, const X &x,         \
                                detail::order order = detail::order::relaxed) noexcept {           \
    using namespace detail::tiling;                                                                \
    static_assert(!std::is_const_v<T>, "this tensor_view is read-only");                           \
    static_assert(takes, #name " does not take this element type");                                \
    const auto &values = fitted<T, E...>(x);                                                       \
    const auto step = [&](T &place, int i) {                                                       \
      return update_atomically(place, order, [b = inside::data(values)[i]]([[maybe_unused]] T a) { \
        return expression;                                                                         \
      });                                                                                          \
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
atomic_compare_exchange(const tensor_view<T, Rank> &to,
                        const detail::tiling::places<Given, E...> &at, const X &expected,
                        const Y &desired, detail::order order = detail::order::relaxed) noexcept {
  using namespace detail::tiling;
  static_assert(word<T>, "atomic_compare_exchange takes integers of 32 or 64 bits");
  const auto &old = fitted<T, E...>(expected);
  const auto &values = fitted<T, E...>(desired);
  const auto step = [&](T &place, int i) {
    T seen = inside::data(old)[i];
    detail::note_ordering<scope::device>(order);
    __atomic_compare_exchange_n(&place, &seen, inside::data(values)[i], false, __ATOMIC_ACQ_REL,
                                __ATOMIC_ACQUIRE);
    return seen;
  };
  return access_places<op::compare_exchange>(to, at, atomic_detail(order, update::exchange), T(),
                                             step, values, old);
}

} // namespace cxo::tiles
