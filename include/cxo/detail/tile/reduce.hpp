// Reductions and scans. One along an axis keeps that axis, with an extent of 1, so that its result
// broadcasts against its operand. 16-bit floats are combined as `float` and rounded at the end.
#pragma once

#include <cxo/detail/tile/math.hpp>

#include <limits>
#include <type_traits>

namespace cxo::detail::tiling {

template <class F, class T> T combine(T a, T b) { return static_cast<T>(F()(a, b)); }

struct plus {
  template <class T> CXO_INLINE auto operator()(T a, T b) const {
    return wrapping(a) + wrapping(b);
  }
};
struct times {
  template <class T> CXO_INLINE auto operator()(T a, T b) const {
    return wrapping(a) * wrapping(b);
  }
};
struct greater_of {
  template <class T> CXO_INLINE T operator()(T a, T b) const { return greatest(a, b); }
};
struct lesser_of {
  template <class T> CXO_INLINE T operator()(T a, T b) const { return smallest(a, b); }
};

template <class T>
inline constexpr T top = std::numeric_limits<T>::has_infinity ? std::numeric_limits<T>::infinity()
                                                              : std::numeric_limits<T>::max();
template <class T>
inline constexpr T bottom = std::numeric_limits<T>::has_infinity ? static_cast<T>(-top<T>)
                                                                 : std::numeric_limits<T>::lowest();

// A GPU may take the identity in any number of times. Taking it in twice here makes a wrong one
// show, also where it was meant as a value to start from.
template <class F, class T> T with_identity(T x, T identity) {
  if constexpr (one_of<F, plus, times, greater_of, lesser_of>)
    return x;
  else
    return tiling::combine<F>(tiling::combine<F>(x, identity), identity);
}

// In a tree, as on a GPU, so that a long sum loses as little.
template <class F, class T> T fold_run(const T *from, int count, int step) {
  T partial[21] = {};
  int depth = 0;
  for (int i = 0; i < count; ++i) {
    T next = from[i * step];
    for (int pairs = i; pairs % 2 != 0; pairs /= 2)
      next = tiling::combine<F>(partial[--depth], next);
    partial[depth++] = next;
  }
  return partial[0];
}

template <op Operation, class F, class T>
[[gnu::noinline]] void fold_elements(T *to, const T *from, T identity, int outer, int count,
                                     int inner) {
  for (int line = 0; line < outer * inner; ++line) {
    const int first = line / inner * count * inner + line % inner;
    if constexpr (Operation == op::reduce) {
      to[line] =
          tiling::with_identity<F>(tiling::fold_run<F>(from + first, count, inner), identity);
    } else {
      const int step = Operation == op::scan ? inner : -inner;
      int at = Operation == op::scan ? first : first + (count - 1) * inner;
      to[at] = tiling::with_identity<F>(from[at], identity);
      for (int i = 1; i < count; ++i, at += step)
        to[at + step] = tiling::combine<F>(to[at], from[at + step]);
    }
  }
}

template <op Operation, int Axis, class F, class T, int... E>
CXO_INLINE auto fold(const tile<T, E...> &x, widened<T> identity) {
  constexpr shape from = shape_of<tile<T, E...>>;
  static_assert(Axis >= 0 && Axis < from.rank, "the tile has no such axis");
  static_assert(number<T>, "masks and narrow floats cannot be reduced or scanned; convert this "
                           "tile with cxo::tiles::cast");
  static_assert(
      std::is_empty_v<F> && std::is_default_constructible_v<F>,
      "the operation must be a lambda that captures nothing, or an empty function object");
  if constexpr (narrow<T>) {
    return tiles::cast<T>(fold<Operation, Axis, F>(tiles::cast<float>(x), identity));
  } else {
    constexpr int outer = from.volume(0, Axis), count = from.extents[Axis];
    constexpr int inner = from.volume(Axis + 1);
    return make<tile_of<T, Operation == op::reduce ? from.with(Axis, 1) : from>, Operation>(
        Axis,
        [&](T *to) {
          fold_elements<Operation, F>(to, inside::data(x), identity, outer, count, inner);
        },
        x, promoted(identity), &combine<F, T>);
  }
}

template <class T, int... E> CXO_INLINE auto flat(const tile<T, E...> &x) noexcept {
  return tiles::reshape<tile<T, E...>::size()>(x);
}

template <int Axis, class T, int... E, class Best>
CXO_INLINE auto first_place(const tile<T, E...> &x, const Best &best) noexcept {
  constexpr int count = tile<T, E...>::extent(Axis);
  const auto places = with_axes<sizeof...(E)>(
      []<int... Axes> { return tiles::iota<(Axes == Axis ? count : 1)...>(); });
  return fold<op::reduce, Axis, lesser_of>(tiles::select(x == best, places, count - 1), top<int>);
}

} // namespace cxo::detail::tiling

namespace cxo::tiles {

// Combines the elements along an axis in an unspecified order. `f` takes two scalars, captures
// nothing, and is associative and commutative; `identity` is a constant that changes nothing when
// it is combined with an element.
template <int Axis, class T, int... E, class F>
CXO_INLINE auto reduce(const tile<T, E...> &x, detail::tiling::widened<T> identity, F) {
  return detail::tiling::fold<detail::tiling::op::reduce, Axis, F>(x, identity);
}

// Each element combined with all before it along an axis; `f` and `identity` are as for `reduce`.
template <int Axis, class T, int... E, class F>
CXO_INLINE tile<T, E...> scan(const tile<T, E...> &x, detail::tiling::widened<T> identity, F) {
  return detail::tiling::fold<detail::tiling::op::scan, Axis, F>(x, identity);
}

// The same, with all after it.
template <int Axis, class T, int... E, class F>
CXO_INLINE tile<T, E...> reverse_scan(const tile<T, E...> &x, detail::tiling::widened<T> identity,
                                      F) {
  return detail::tiling::fold<detail::tiling::op::reverse_scan, Axis, F>(x, identity);
}

template <int Axis, class T, int... E>
CXO_INLINE tile<T, E...> cumulative_sum(const tile<T, E...> &x) noexcept {
  return tiles::scan<Axis>(x, 0, detail::tiling::plus());
}

// With an axis, each gives a tile. With none, it gives a scalar for the whole tile.
#define CXO_TILE_REDUCTION(name, expression)                                                       \
  template <int Axis, class T, int... E> CXO_INLINE auto name(const tile<T, E...> &x) noexcept {   \
    using namespace detail::tiling;                                                                \
    return expression;                                                                             \
  }                                                                                                \
  template <class T, int... E> CXO_INLINE auto name(const tile<T, E...> &x) noexcept {             \
    return tiles::element(tiles::name<0>(detail::tiling::flat(x)));                                \
  }                                                                                                \
  template <class T, int... E>                                                                     \
  CXO_REFUSED("the axis is a template argument, as in " #name "<0>(x)")                            \
  tile<T, E...> name(const tile<T, E...> &, int);
CXO_TILE_REDUCTION(sum, tiles::reduce<Axis>(x, 0, detail::tiling::plus()))
CXO_TILE_REDUCTION(product, tiles::reduce<Axis>(x, 1, times()))
CXO_TILE_REDUCTION(reduce_max, tiles::reduce<Axis>(x, bottom<widened<T>>, greater_of()))
CXO_TILE_REDUCTION(reduce_min, tiles::reduce<Axis>(x, top<widened<T>>, lesser_of()))
CXO_TILE_REDUCTION(any, tiles::reduce_max<Axis>(tiles::cast<int>(tiles::cast<bool>(x))) != 0)
CXO_TILE_REDUCTION(all, tiles::reduce_min<Axis>(tiles::cast<int>(tiles::cast<bool>(x))) != 0)
#undef CXO_TILE_REDUCTION

template <int = 0, class T, int... E>
CXO_REFUSED("max compares two operands; reduce_max finds the greatest in one")
tile<T, E...> max(const tile<T, E...> &);
template <int = 0, class T, int... E>
CXO_REFUSED("min compares two operands; reduce_min finds the least in one")
tile<T, E...> min(const tile<T, E...> &);

// The first place along an axis that holds the greatest or the least number, or among nothing but
// NaNs, the last place.
template <int Axis, class T, int... E> CXO_INLINE auto argmax(const tile<T, E...> &x) noexcept {
  return detail::tiling::first_place<Axis>(x, tiles::reduce_max<Axis>(x));
}
template <int Axis, class T, int... E> CXO_INLINE auto argmin(const tile<T, E...> &x) noexcept {
  return detail::tiling::first_place<Axis>(x, tiles::reduce_min<Axis>(x));
}

} // namespace cxo::tiles
