// The tile itself, and the operations that only move its elements.
//
// Each operation has two bodies. On a GPU it is a primitive on handles; on the CPU device and on
// the host it is a loop over an array.
#pragma once

#include <cxo/block_scale.hpp>
#include <cxo/detail/primitives.hpp>
#include <cxo/detail/tile/primitives.hpp>
#include <cxo/half.hpp>
#include <cxo/slice.hpp>

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

namespace cxo::tiles {
template <class T, int... Extents> class tile;
} // namespace cxo::tiles

namespace cxo::detail::tiling {

using tiles::tile;

template <class T, class... Among>
concept one_of = (std::is_same_v<T, Among> || ...);

template <class T>
concept integer = std::is_integral_v<T> && !std::is_same_v<T, bool> && sizeof(T) <= 8;
template <class T>
concept real = one_of<T, half, bfloat16, float, double>;
template <class T>
concept number = integer<T> || real<T>;
template <class T>
concept narrow =
    one_of<T, half, bfloat16, tfloat32, float8_e4m3, float8_e5m2, float8_e8m0, float4_e2m1>;
template <class T>
concept tile_element = number<T> || narrow<T> || std::is_same_v<T, bool>;
template <class T>
concept scalar = tile_element<T>;

template <class T> consteval kind element_for() {
  if constexpr (integer<T>)
    return static_cast<kind>(1 + 2 * __builtin_ctz(sizeof(T)) + std::is_unsigned_v<T>);
  return std::is_same_v<T, half>          ? kind::f16
         : std::is_same_v<T, bfloat16>    ? kind::bf16
         : std::is_same_v<T, float>       ? kind::f32
         : std::is_same_v<T, double>      ? kind::f64
         : std::is_same_v<T, tfloat32>    ? kind::tf32
         : std::is_same_v<T, float8_e4m3> ? kind::e4m3
         : std::is_same_v<T, float8_e5m2> ? kind::e5m2
         : std::is_same_v<T, float8_e8m0> ? kind::e8m0
         : std::is_same_v<T, float4_e2m1> ? kind::e2m1
                                          : kind::boolean;
}
template <class T> inline constexpr auto element_of = static_cast<std::uint64_t>(element_for<T>());

// What arithmetic on T is done in.
template <class T> using widened = std::conditional_t<narrow<T>, float, T>;

struct shape {
  int rank = 0;
  int extents[max_rank] = {};

  constexpr bool operator==(const shape &) const = default;
  // The product of the extents from `first` to before `last`.
  constexpr int volume(int first = 0, int last = max_rank) const {
    int product = 1;
    for (int axis = first; axis < last && axis < rank; ++axis)
      product *= extents[axis];
    return product;
  }
  constexpr shape with(int axis, int extent) const {
    shape changed = *this;
    changed.extents[axis] = extent;
    return changed;
  }
};

// A function, since GCC 12 crashes on a class that is specialised for the sequence.
template <class T, shape Shape> struct tile_for {
  template <int... Axes>
  static tile<T, Shape.extents[Axes]...> *with(std::integer_sequence<int, Axes...>);
  using type = std::remove_pointer_t<decltype(with(std::make_integer_sequence<int, Shape.rank>()))>;
};
template <class T, shape Shape> using tile_of = typename tile_for<T, Shape>::type;

template <class T> inline constexpr bool is_tile = false;
template <class T, int... E> inline constexpr bool is_tile<tile<T, E...>> = true;

template <class T> inline constexpr shape shape_of = {};
template <class T, int... E>
inline constexpr shape shape_of<tile<T, E...>> = {sizeof...(E), {E...}};

template <class Tile>
inline constexpr std::uint64_t code_of =
    type_code(element_for<typename Tile::value_type>(), Tile::rank, shape_of<Tile>.extents);

// Calls `f` with the numbers below `Count` as its template arguments. An `f` that can fault must be
// inlined too, for the fault to name the user's line.
template <int Count, class F> CXO_INLINE constexpr decltype(auto) with_axes(F &&f) {
  return [&]<int... Axes>(std::integer_sequence<int, Axes...>)
             __attribute__((always_inline)) -> decltype(auto) {
               return f.template operator()<Axes...>();
             }(std::make_integer_sequence<int, Count>());
}

// A scalar as `op::splat` takes it.
template <class T> CXO_INLINE auto promoted(T value) noexcept {
  if constexpr (std::is_integral_v<T>)
    return +value;
  else
    return static_cast<double>(static_cast<widened<T>>(value));
}

template <class To, class From> CXO_INLINE constexpr To scalar_as(From value) noexcept {
  if constexpr (std::is_same_v<To, From>)
    return value;
  else
    return To(static_cast<widened<To>>(static_cast<widened<From>>(value)));
}

CXO_INLINE int checked(int index, int count) noexcept {
  if (on_gpu())
    return __cxo_tile_index(index, count);
  if (index < 0 || index >= count) [[unlikely]]
    __cxo_fault(site_kind::bounds, "tile", static_cast<std::uint64_t>(index),
                static_cast<std::uint64_t>(count));
  return index;
}

struct blank {};

struct inside {
  template <class Tile> CXO_INLINE static handle id(const Tile &t) noexcept { return t.handle_; }
  template <class Tile> CXO_INLINE static auto *data(Tile &t) noexcept { return t.elements_; }
  template <class Tile> CXO_INLINE static void set(Tile &t, handle value) noexcept {
    if constexpr (sizeof(Tile) > sizeof value)
      __builtin_memcpy(reinterpret_cast<char *>(&t) + sizeof value, __cxo_tile_storage(),
                       sizeof(Tile) - sizeof value);
    t.handle_ = value;
  }
};

template <class T> CXO_INLINE auto operand(const T &value) noexcept {
  if constexpr (is_tile<T>)
    return inside::id(value);
  else
    return value;
}

// The result of one primitive on a GPU, and elsewhere what `compute(elements)` writes.
template <class Result, op Operation, class Compute, class... Operands>
CXO_INLINE Result make(std::uint64_t detail, Compute compute, const Operands &...operands) {
  Result result{blank()};
  if (on_gpu())
    inside::set(result,
                __cxo_tile(Operation, code_of<Result>, detail, tiling::operand(operands)...));
  else
    compute(inside::data(result));
  return result;
}

template <class T> [[gnu::noinline]] void fill_elements(T *to, int count, T value) noexcept {
  for (int i = 0; i < count; ++i)
    to[i] = value;
}

// Visits a box of `form` row by row, with each row's number and its coordinates.
template <class F> void for_rows(const shape &form, F visit) {
  int at[max_rank] = {};
  for (int row = 0, rows = form.volume(0, form.rank - 1); row < rows; ++row) {
    visit(row, at);
    for (int axis = form.rank - 2; axis >= 0 && ++at[axis] == form.extents[axis]; --axis)
      at[axis] = 0;
  }
}

// Fills a tile of `form` from elements that lie `steps` apart along each axis.
template <class T>
[[gnu::noinline]] void pick(T *to, const shape &form, const T *from, const shape &steps) noexcept {
  const int last = form.rank - 1, width = form.extents[last], step = steps.extents[last];
  for_rows(form, [&](int row, const int *at) {
    const T *source = from;
    for (int axis = 0; axis < last; ++axis)
      source += at[axis] * steps.extents[axis];
    for (int i = 0; i < width; ++i)
      to[row * width + i] = source[i * step];
  });
}

// The steps between the elements of a tile, and 0 along an axis that has only one.
consteval shape steps_of(shape form) {
  shape steps = form;
  for (int axis = 0; axis < form.rank; ++axis)
    steps.extents[axis] = form.extents[axis] == 1 ? 0 : form.volume(axis + 1);
  return steps;
}

// With leading extents of 1. GCC 12 could not call it from `common_shape` if it were `consteval`.
constexpr shape of_rank(shape form, int rank) {
  shape longer = {rank, {}};
  for (int axis = 0, added = rank - form.rank; axis < rank; ++axis)
    longer.extents[axis] = axis < added ? 1 : form.extents[axis - added];
  return longer;
}

// The shape to which all broadcast, or one of rank -1.
template <class... Shapes> consteval shape common_shape(Shapes... all) {
  int rank = 0;
  ((rank = all.rank > rank ? all.rank : rank), ...);
  shape common = of_rank({}, rank);
  for (const shape &each : {of_rank(all, rank)...})
    for (int axis = 0; axis < rank; ++axis) {
      if (common.extents[axis] == 1)
        common.extents[axis] = each.extents[axis];
      else if (each.extents[axis] != 1 && each.extents[axis] != common.extents[axis])
        return {-1, {}};
    }
  return common;
}

} // namespace cxo::detail::tiling

namespace cxo::tiles {

// `Rank` integers: a shape, strides, or the place of an element or a tile. One that an `int` cannot
// hold becomes -1, which every use refuses.
template <int Rank> struct coordinates {
  int values[Rank] = {};

  coordinates() = default;
  template <class... I>
    requires(sizeof...(I) == Rank && (std::is_integral_v<I> && ...))
  CXO_INLINE constexpr coordinates(I... each) noexcept
      : values{(sizeof(I) <= sizeof(int) || static_cast<std::uint64_t>(each) <= __INT_MAX__
                    ? static_cast<int>(each)
                    : -1)...} {}

  CXO_INLINE constexpr int operator[](int axis) const {
    detail::check_part("axis", static_cast<std::size_t>(axis), 1, Rank);
    return values[axis];
  }
  friend bool operator==(const coordinates &, const coordinates &) = default;
};

// An array that a whole block works on at once. It is a value: it can be copied, returned and held
// in structs, but it has no address in the device's memory.
template <class T, int... Extents> class tile {
  static_assert(detail::tiling::tile_element<T>,
                "a tile holds bool, integers of up to 64 bits, half, bfloat16, float, double, "
                "tfloat32, float8_e4m3, float8_e5m2, float8_e8m0 or float4_e2m1");
  static_assert(sizeof...(Extents) >= 1 && sizeof...(Extents) <= detail::tiling::max_rank,
                "a tile has from 1 to 6 dimensions");
  static_assert(((Extents > 0 && (Extents & (Extents - 1)) == 0) && ...),
                "each extent of a tile must be a power of two");
  static_assert((1.0 * ... * Extents) <= detail::tiling::max_elements,
                "a tile has at most 2^20 elements");

public:
  using value_type = T;
  static constexpr int rank = sizeof...(Extents);

  static constexpr int size() noexcept { return (1 * ... * Extents); }
  static constexpr int extent(int axis) { return coordinates<rank>(Extents...)[axis]; }

  // All zeros.
  CXO_INLINE tile() noexcept : tile(T()) {}

  // All `value`.
  template <detail::tiling::scalar U> CXO_INLINE explicit tile(U value) noexcept {
    using namespace detail::tiling;
    const T each = scalar_as<T>(value);
    if (detail::on_gpu())
      inside::set(*this, __cxo_tile(op::splat, code_of<tile>, 0, promoted(each)));
    else
      fill_elements(elements_, size(), each);
  }

  CXO_INLINE explicit tile(detail::tiling::blank) noexcept {}
  CXO_INLINE tile(const tile &other) noexcept { *this = other; }

  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment): memmove allows it
  CXO_INLINE tile &operator=(const tile &other) noexcept {
    if (detail::on_gpu())
      detail::tiling::inside::set(*this, other.handle_);
    else
      __builtin_memmove(elements_, other.elements_, sizeof elements_);
    return *this;
  }

  template <class U = void>
  CXO_REFUSED("a tile is not one truth value; use cxo::tiles::any, all or select")
  explicit operator bool() const;
  template <class I>
  CXO_REFUSED("a tile's elements cannot be reached one by one; use cxo::tiles::element to read "
              "one, and cxo::tiles::select to change some")
  T &operator[](I) const;

private:
  friend detail::tiling::inside;

  union {
    detail::tiling::handle handle_;
    T elements_[(1 * ... * Extents)];
  };
};

// The same elements in another shape, in row-major order.
template <int... To, class T, int... From>
CXO_INLINE tile<T, To...> reshape(const tile<T, From...> &x) noexcept {
  using namespace detail::tiling;
  static_assert(tile<T, To...>::size() == tile<T, From...>::size(),
                "reshape must keep the number of elements");
  return make<tile<T, To...>, op::reshape>(
      0, [&](T *to) { __builtin_memcpy(to, inside::data(x), sizeof(T) * x.size()); }, x);
}

// Repeats a tile along its extents of 1, and along new leading axes.
template <int... To, class T, int... From>
CXO_INLINE tile<T, To...> broadcast(const tile<T, From...> &x) noexcept {
  using namespace detail::tiling;
  using result = tile<T, To...>;
  constexpr shape from = shape_of<tile<T, From...>>;
  static_assert(common_shape(from, shape_of<result>) == shape_of<result>,
                "broadcast can only stretch extents of 1 and add leading axes");
  if constexpr (from.volume() == result::size()) {
    return tiles::reshape<To...>(x);
  } else {
    constexpr shape padded = of_rank(from, result::rank), steps = steps_of(padded);
    return make<result, op::broadcast>(
        0, [&, steps](T *to) { pick(to, shape_of<result>, inside::data(x), steps); }, x);
  }
}

// Axis `i` of the result is axis `Order[i]` of `x`.
template <int... Order, class T, int... E>
CXO_INLINE auto permute(const tile<T, E...> &x) noexcept {
  using namespace detail::tiling;
  constexpr shape from = shape_of<tile<T, E...>>;
  static_assert(sizeof...(Order) == from.rank &&
                    (0 | ... | (Order >= 0 && Order < from.rank ? 1 << Order : 0)) ==
                        (1 << from.rank) - 1,
                "permute takes each of the tile's axes once");
  using result = tile<T, from.extents[Order]...>;
  constexpr shape steps = {from.rank, {steps_of(from).extents[Order]...}};
  constexpr std::uint64_t order =
      with_axes<from.rank>([]<int... At> { return ((std::uint64_t{Order} << 4 * At) | ...); });
  return make<result, op::permute>(
      order, [&, steps](T *to) { pick(to, shape_of<result>, inside::data(x), steps); }, x);
}

// Swaps the last two axes.
template <class T, int... E> CXO_INLINE auto transpose(const tile<T, E...> &x) noexcept {
  constexpr int rank = sizeof...(E);
  static_assert(rank >= 2, "transpose takes a tile of two or more dimensions");
  return detail::tiling::with_axes<rank - 2>(
      [&]<int... Leading> { return tiles::permute<Leading..., rank - 1, rank - 2>(x); });
}

// `a` and then `b` along an axis.
template <int Axis, class T, int... A, class U, int... B>
CXO_INLINE auto concat(const tile<T, A...> &a, const tile<U, B...> &b) noexcept {
  using namespace detail::tiling;
  static_assert(std::is_same_v<tile<T, A...>, tile<U, B...>>,
                "concat takes two tiles of one type and shape");
  constexpr shape part = shape_of<tile<T, A...>>;
  static_assert(Axis >= 0 && Axis < part.rank, "the tile has no such axis");
  constexpr int run = part.volume(Axis);
  return make<tile_of<T, part.with(Axis, 2 * part.extents[Axis])>, op::concat>(
      Axis,
      [&](T *to) {
        for (int first = 0; first < a.size(); first += run) {
          __builtin_memcpy(to + 2 * first, inside::data(a) + first, sizeof(T) * run);
          __builtin_memcpy(to + 2 * first + run, inside::data(b) + first, sizeof(T) * run);
        }
      },
      a, b);
}

// Cuts `x` into parts of a smaller shape, and gives the one at `index`. Faults if there is none.
template <int... To, class T, int... From>
CXO_INLINE tile<T, To...> extract(const tile<T, From...> &x,
                                  coordinates<sizeof...(From)> index) noexcept {
  using namespace detail::tiling;
  static_assert(sizeof...(To) == sizeof...(From), "extract keeps the number of dimensions");
  static_assert(((To <= From) && ...), "extract cannot take more than the tile has");
  return with_axes<sizeof...(From)>([&]<int... Axes>() __attribute__((always_inline)) {
    constexpr shape steps = steps_of(shape_of<tile<T, From...>>);
    const int at[] = {checked(index.values[Axes], From / To)...};
    return make<tile<T, To...>, op::extract>(
        0,
        [&, steps](T *to) {
          const int first = ((at[Axes] * To * steps.extents[Axes]) + ...);
          pick(to, shape_of<tile<T, To...>>, inside::data(x) + first, steps);
        },
        x, at[Axes]...);
  });
}

// 0, 1, 2 and so on, in row-major order: `iota<M, 1>()` is a column and `iota<1, N>()` a row.
template <int... Extents> CXO_INLINE tile<int, Extents...> iota() noexcept {
  using namespace detail::tiling;
  return make<tile<int, Extents...>, op::iota>(0, [](int *to) {
    for (int i = 0; i < tile<int, Extents...>::size(); ++i)
      to[i] = i;
  });
}

} // namespace cxo::tiles
