// Operations on each element. Their operands are tiles of one element type, which are broadcast to
// one shape, and scalars, which are converted to that type.
#pragma once

#include <cxo/detail/tile/value.hpp>

#include <limits>
#include <type_traits>

namespace cxo::detail::tiling {

template <class... Each>
concept operands = (is_tile<Each> || ...) && ((is_tile<Each> || scalar<Each>) && ...);

template <class T> struct value_of : std::type_identity<T> {};
template <class T, int... E> struct value_of<tile<T, E...>> : std::type_identity<T> {};

// The element of the first tile, or if there is none, the scalars' common type.
template <class First, class... Rest> consteval auto first_element() {
  if constexpr (is_tile<First>)
    return value_of<First>();
  else if constexpr ((is_tile<Rest> || ...))
    return first_element<Rest...>();
  else
    return std::common_type<First, Rest...>();
}
template <class... Each> using element_in = typename decltype(first_element<Each...>())::type;

template <class... Each> consteval shape shape_in() {
  constexpr shape common = common_shape(shape_of<Each>...);
  static_assert(common.rank >= 0, "these tiles' shapes do not match: counted from the last, "
                                  "extents must be equal or 1");
  return common.rank < 0 ? shape{1, {1}} : common;
}

template <class T, class X> CXO_INLINE T scalar_operand(X x) noexcept {
  static_assert(std::is_integral_v<X> || !std::is_integral_v<T>,
                "a tile of integers does not mix with a floating-point scalar; convert one of "
                "them, with cxo::tiles::cast for the tile");
  return scalar_as<T>(x);
}

// These come out the same if an operand wraps around first.
constexpr bool is_modular(op which) noexcept {
  return which == op::add || which == op::subtract || which == op::multiply ||
         which == op::bit_and || which == op::bit_or || which == op::bit_xor;
}

// Whether a scalar is an integer that the integer T cannot hold.
template <class T, class X> constexpr bool overflows([[maybe_unused]] const X &x) noexcept {
  if constexpr (integer<T> && integer<X>)
    return static_cast<X>(static_cast<T>(x)) != x || (static_cast<T>(x) < 0) != (x < 0);
  else
    return false;
}

// A tile or a scalar, broadcast to a tile of T.
template <class T, shape Shape, class X> CXO_INLINE decltype(auto) stretched(const X &x) noexcept {
  if constexpr (!is_tile<X>) {
    return tile_of<T, Shape>(tiling::scalar_operand<T>(x));
  } else if constexpr (!std::is_same_v<typename X::value_type, T>) {
    static_assert(!is_tile<X>,
                  "these tiles' element types differ; convert one with cxo::tiles::cast");
    return tile_of<T, Shape>();
  } else if constexpr (shape_of<X> == Shape) {
    return x;
  } else {
    return with_axes<Shape.rank>(
        [&]<int... Axes> { return tiles::broadcast<Shape.extents[Axes]...>(x); });
  }
}

// The same for values that are written, where the places decide the shape.
template <class T, int... E, class X> CXO_INLINE decltype(auto) fitted(const X &x) noexcept {
  constexpr shape form = shape_of<tile<T, E...>>;
  static_assert(common_shape(form, shape_of<X>) == form,
                "the values do not have the shape of the places that they go to");
  return tiling::stretched<T, form>(x);
}

template <class R, class F, class... T>
[[gnu::noinline]] void map_elements(R *__restrict to, int count, F f, const T *...from) noexcept {
  for (int i = 0; i < count; ++i)
    to[i] = static_cast<R>(f(static_cast<widened<T>>(from[i])...));
}

template <op Operation, class R, class F, class First, class... Rest>
CXO_INLINE auto map_tiles(F f, const First &first, const Rest &...rest) noexcept {
  return make<tile_of<R, shape_of<First>>, Operation>(
      element_of<typename First::value_type>,
      [&](R *to) {
        tiling::map_elements(to, First::size(), f, inside::data(first), inside::data(rest)...);
      },
      first, rest...);
}

// `R` is the result's element, if not that of the operands.
template <op Operation, class R = void, class F, class... Each>
CXO_INLINE auto map(F f, const Each &...each) noexcept {
  using T = element_in<Each...>;
  constexpr shape common = shape_in<Each...>();
  return tiling::map_tiles<Operation, std::conditional_t<std::is_void_v<R>, T, R>>(
      f, tiling::stretched<T, common>(each)...);
}

// So that sums and products of integers wrap around.
template <class T> CXO_INLINE constexpr auto wrapping(T x) noexcept {
  if constexpr (std::is_integral_v<T>)
    return static_cast<std::make_unsigned_t<decltype(+x)>>(x);
  else
    return x;
}

template <class T> constexpr T quotient(T a, T b) noexcept {
  if constexpr (std::is_integral_v<T>)
    // The padding of a ragged tile is often zero.
    if (b == 0 || (std::is_signed_v<T> && b == static_cast<T>(-1)))
      return static_cast<T>(wrapping(a) * wrapping(b));
  return static_cast<T>(a / b);
}

template <class T> constexpr T modulus(T a, T b) noexcept {
  if constexpr (std::is_integral_v<T>)
    return static_cast<T>(wrapping(a) - wrapping(quotient(a, b)) * wrapping(b));
  else if constexpr (std::is_same_v<T, float>)
    return __builtin_fmodf(a, b);
  else
    return __builtin_fmod(a, b);
}

// A GPU takes 0 to be greater than -0, which `fmax` and `fmin` leave open.
template <class T> CXO_INLINE T greatest(T a, T b) noexcept {
  if constexpr (std::is_floating_point_v<T>)
    if (!on_gpu() && a == b)
      return __builtin_signbit(a) ? b : a;
  if constexpr (std::is_same_v<T, float>)
    return __builtin_fmaxf(a, b);
  else if constexpr (std::is_same_v<T, double>)
    return __builtin_fmax(a, b);
  else
    return a < b ? b : a;
}

template <class T> CXO_INLINE T smallest(T a, T b) noexcept {
  if constexpr (std::is_floating_point_v<T>)
    if (!on_gpu() && a == b)
      return __builtin_signbit(a) ? a : b;
  if constexpr (std::is_same_v<T, float>)
    return __builtin_fminf(a, b);
  else if constexpr (std::is_same_v<T, double>)
    return __builtin_fmin(a, b);
  else
    return b < a ? b : a;
}

template <class To, class From> constexpr To converted(From x) noexcept {
  if constexpr (integer<To> && std::is_floating_point_v<From>) {
    using limits = std::numeric_limits<To>;
    if (!(x > static_cast<From>(limits::min())))
      return __builtin_isnan(x) ? 0 : limits::min();
    if (x >= static_cast<From>(limits::max()))
      return limits::max();
  }
  return static_cast<To>(x);
}

} // namespace cxo::detail::tiling

namespace cxo::tiles {

#define CXO_TILE_NEEDS(kind, name)                                                                 \
  static_assert(kind, name " does not take tiles of this element type; convert them with "         \
                           "cxo::tiles::cast")

// Warns of a constant that would wrap around, as in `bytes < 256`.
#ifdef __clang__
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wgcc-compat"
#define CXO_TILE_FITS(operation, X, x)                                                             \
  __attribute__((diagnose_if(                                                                      \
      !detail::tiling::is_modular(detail::tiling::op::operation) && detail::tiling::scalar<X> &&   \
          detail::tiling::overflows<detail::tiling::element_in<A, B>>(x),                          \
      "this number does not fit in the tile's elements; widen the tile with cxo::tiles::cast",     \
      "warning")))
#else
#define CXO_TILE_FITS(operation, X, x)
#endif

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are operators and types
#define CXO_TILE_BINARY(name, operation, result, kind, expression)                                 \
  template <class A, class B>                                                                      \
    requires detail::tiling::operands<A, B>                                                        \
  CXO_INLINE auto name(const A &x, const B &y) noexcept CXO_TILE_FITS(operation, A, x)             \
      CXO_TILE_FITS(operation, B, y) {                                                             \
    using namespace detail::tiling;                                                                \
    using T = element_in<A, B>;                                                                    \
    CXO_TILE_NEEDS(kind, #name);                                                                   \
    return detail::tiling::map<op::operation, result>([](auto a, auto b) { return expression; },   \
                                                      x, y);                                       \
  }
#define CXO_TILE_OPERATOR(sign, operation, kind, expression)                                       \
  CXO_TILE_BINARY(operator sign, operation, void, kind, expression)                                \
  template <class T, int... E, class B>                                                            \
    requires detail::tiling::operands<tile<T, E...>, B>                                            \
  CXO_INLINE tile<T, E...> &operator sign## = (tile<T, E...> & x, const B &y) noexcept {           \
    static_assert(std::is_same_v<decltype(x sign y), tile<T, E...>>,                               \
                  "the result has a larger shape than the tile that it is assigned to");           \
    return x = x sign y;                                                                           \
  }
#define CXO_TILE_COMPARISON(sign, operation)                                                       \
  CXO_TILE_BINARY(operator sign, operation, bool, number<T> || std::is_integral_v<T>, a sign b)
// NOLINTEND(bugprone-macro-parentheses)

// Integers wrap around. A quotient by zero, and a shift by the width or more, are unspecified
// values and no fault.
// clang-format off
CXO_TILE_OPERATOR(+, add, number<T>, wrapping(a) + wrapping(b))
CXO_TILE_OPERATOR(-, subtract, number<T>, wrapping(a) - wrapping(b))
CXO_TILE_OPERATOR(*, multiply, number<T>, wrapping(a) * wrapping(b))
CXO_TILE_OPERATOR(/, divide, number<T>, quotient(a, b))
CXO_TILE_OPERATOR(%, remainder, number<T>, detail::tiling::modulus(a, b))
CXO_TILE_OPERATOR(&, bit_and, std::is_integral_v<T>, a & b)
CXO_TILE_OPERATOR(|, bit_or, std::is_integral_v<T>, a | b)
CXO_TILE_OPERATOR(^, bit_xor, std::is_integral_v<T>, a ^ b)
CXO_TILE_OPERATOR(<<, shift_left, integer<T>, wrapping(a) << (wrapping(b) % (8 * sizeof a)))
CXO_TILE_OPERATOR(>>, shift_right, integer<T>, a >> (wrapping(b) % (8 * sizeof a)))
CXO_TILE_COMPARISON(==, equal)
CXO_TILE_COMPARISON(!=, not_equal)
CXO_TILE_COMPARISON(<, less)
CXO_TILE_COMPARISON(<=, less_equal)
CXO_TILE_COMPARISON(>, greater)
CXO_TILE_COMPARISON(>=, greater_equal)
// Both sides are always evaluated.
CXO_TILE_BINARY(operator&&, bit_and, void, (std::is_same_v<T, bool>), a && b)
CXO_TILE_BINARY(operator||, bit_or, void, (std::is_same_v<T, bool>), a || b)
// Of a NaN and a number, these give the number.
CXO_TILE_BINARY(min, min, void, number<T>, smallest(a, b))
CXO_TILE_BINARY(max, max, void, number<T>, greatest(a, b))
// clang-format on
#ifdef __clang__
#pragma clang diagnostic pop
#endif

template <class T, int... E> CXO_INLINE tile<T, E...> operator-(const tile<T, E...> &x) noexcept {
  using namespace detail::tiling;
  CXO_TILE_NEEDS(number<T>, "operator-");
  return detail::tiling::map<op::negate>([](auto a) { return -wrapping(a); }, x);
}

template <class T, int... E> CXO_INLINE tile<T, E...> operator~(const tile<T, E...> &x) noexcept {
  return x ^ static_cast<T>(-1);
}

template <int... E> CXO_INLINE tile<bool, E...> operator!(const tile<bool, E...> &x) noexcept {
  return x ^ true;
}

// Converts as C++ does, and to and from the narrow floats by way of `float`. A float that the
// integer type cannot hold gives an unspecified value.
template <class To, class T, int... E>
CXO_INLINE tile<To, E...> cast(const tile<T, E...> &x) noexcept {
  using namespace detail::tiling;
  if constexpr (std::is_same_v<To, T>)
    return x;
  else if constexpr ((narrow<To> || narrow<T>) && !one_of<float, To, T>)
    return tiles::cast<To>(tiles::cast<float>(x));
  else if constexpr (std::is_same_v<To, bool>)
    return x != 0;
  else
    return detail::tiling::map<op::convert, To>([](auto a) { return converted<To>(a); }, x);
}

template <class To, class T, int... E>
CXO_INLINE tile<To, E...> bit_cast(const tile<T, E...> &x) noexcept {
  using namespace detail::tiling;
  static_assert(sizeof(To) == sizeof(T) && !one_of<bool, To, T> && !one_of<float4_e2m1, To, T>,
                "bit_cast takes element types of one size, other than bool and float4_e2m1");
  return make<tile<To, E...>, op::bit_cast>(
      0,
      [&](To *to) {
        __builtin_memcpy(static_cast<void *>(to), inside::data(x), sizeof(T) * x.size());
      },
      x);
}

// `a` where `mask` holds, and `b` elsewhere. Both may be scalars.
template <int... E, class A, class B>
  requires detail::tiling::operands<tile<bool, E...>, A, B>
CXO_INLINE auto select(const tile<bool, E...> &mask, const A &a, const B &b) noexcept {
  using namespace detail::tiling;
  using T = element_in<A, B>;
  constexpr shape common = shape_in<tile<bool, E...>, A, B>();
  const auto &which = stretched<bool, common>(mask);
  const auto &yes = stretched<T, common>(a);
  const auto &no = stretched<T, common>(b);
  return make<tile_of<T, common>, op::select>(
      0,
      [&](T *to) {
        for (int i = 0; i < yes.size(); ++i)
          to[i] = inside::data(which)[i] ? inside::data(yes)[i] : inside::data(no)[i];
      },
      which, yes, no);
}

template <class T, int... E> CXO_INLINE tile<T, E...> abs(const tile<T, E...> &x) noexcept {
  using namespace detail::tiling;
  CXO_TILE_NEEDS(number<T>, "abs");
  if constexpr (std::is_unsigned_v<T>)
    return x;
  else if constexpr (integer<T>)
    return detail::tiling::map<op::abs>([](T a) { return a < 0 ? -wrapping(a) : wrapping(a); }, x);
  else
    return detail::tiling::map<op::abs>([](double a) { return __builtin_fabs(a); }, x);
}

} // namespace cxo::tiles

namespace cxo::detail::tiling {

// A function of reals, which for 16-bit ones is computed in `float`.
template <op Operation, class F, class... Each>
CXO_INLINE auto map_real(F f, const Each &...each) noexcept {
  using T = element_in<Each...>;
  CXO_TILE_NEEDS(real<T>, "this function");
  constexpr shape common = shape_in<Each...>();
  if constexpr (narrow<T>)
    return tiles::cast<T>(
        tiling::map<Operation>(f, tiles::cast<float>(tiling::stretched<T, common>(each))...));
  else
    return tiling::map<Operation>(f, each...);
}

} // namespace cxo::detail::tiling

namespace cxo::tiles {

#define CXO_TILE_LIBM(name)                                                                        \
  [](auto... x) {                                                                                  \
    if constexpr (((sizeof x == sizeof(float)) && ...))                                            \
      return __builtin_##name##f(x...);                                                            \
    else                                                                                           \
      return __builtin_##name(x...);                                                               \
  }
#define CXO_TILE_UNARY(name, operation, function)                                                  \
  template <class T, int... E> CXO_INLINE tile<T, E...> name(const tile<T, E...> &t) noexcept {    \
    return detail::tiling::map_real<detail::tiling::op::operation>(function, t);                   \
  }
#define CXO_TILE_FUNCTION(name) CXO_TILE_UNARY(name, name, CXO_TILE_LIBM(name))
#define CXO_TILE_RSQRT [](auto a) { return 1 / CXO_TILE_LIBM(sqrt)(a); }

CXO_TILE_FUNCTION(exp)
CXO_TILE_FUNCTION(exp2)
CXO_TILE_FUNCTION(log)
CXO_TILE_FUNCTION(log2)
CXO_TILE_FUNCTION(sqrt)
CXO_TILE_FUNCTION(sin)
CXO_TILE_FUNCTION(cos)
CXO_TILE_FUNCTION(tan)
CXO_TILE_FUNCTION(sinh)
CXO_TILE_FUNCTION(cosh)
CXO_TILE_FUNCTION(tanh)
CXO_TILE_FUNCTION(floor)
CXO_TILE_FUNCTION(ceil)
CXO_TILE_UNARY(rsqrt, rsqrt, CXO_TILE_RSQRT)

template <class A, class B>
  requires detail::tiling::operands<A, B>
CXO_INLINE auto pow(const A &base, const B &exponent) noexcept {
  return detail::tiling::map_real<detail::tiling::op::pow>(CXO_TILE_LIBM(pow), base, exponent);
}

template <class A, class B>
  requires detail::tiling::operands<A, B>
CXO_INLINE auto atan2(const A &sine, const B &cosine) noexcept {
  return detail::tiling::map_real<detail::tiling::op::atan2>(CXO_TILE_LIBM(atan2), sine, cosine);
}

// `a * b + c`, rounded once; for 16-bit floats, once to `float` and then again.
template <class A, class B, class C>
  requires detail::tiling::operands<A, B, C>
CXO_INLINE auto fma(const A &a, const B &b, const C &c) noexcept {
  return detail::tiling::map_real<detail::tiling::op::fma>(CXO_TILE_LIBM(fma), a, b, c);
}

// On a GPU these use the hardware's approximations, which may flush subnormal numbers to zero. For
// `double`, and on the CPU device, they are the ordinary functions.
namespace fast {

CXO_TILE_UNARY(exp, fast_exp, CXO_TILE_LIBM(exp))
CXO_TILE_UNARY(exp2, fast_exp2, CXO_TILE_LIBM(exp2))
CXO_TILE_UNARY(tanh, fast_tanh, CXO_TILE_LIBM(tanh))
CXO_TILE_UNARY(rsqrt, fast_rsqrt, CXO_TILE_RSQRT)

template <class A, class B>
  requires detail::tiling::operands<A, B>
CXO_INLINE auto divide(const A &a, const B &b) noexcept {
  return detail::tiling::map_real<detail::tiling::op::fast_divide>(
      [](auto x, auto y) { return x / y; }, a, b);
}

} // namespace fast

#undef CXO_TILE_BINARY
#undef CXO_TILE_COMPARISON
#undef CXO_TILE_FITS
#undef CXO_TILE_FUNCTION
#undef CXO_TILE_LIBM
#undef CXO_TILE_NEEDS
#undef CXO_TILE_OPERATOR
#undef CXO_TILE_RSQRT
#undef CXO_TILE_UNARY

// One element, as a scalar. Faults if the tile has none at `index`.
template <class T, int... E>
CXO_INLINE T element(const tile<T, E...> &x, coordinates<sizeof...(E)> index = {}) noexcept {
  namespace in = detail::tiling;
  if constexpr (in::narrow<T>) {
    return T(tiles::element(tiles::cast<float>(x), index));
  } else {
    const auto one = tiles::extract<(E > 0 ? 1 : 0)...>(x, index);
    if (!detail::on_gpu())
      return *in::inside::data(one);
    using bits = std::conditional_t<std::is_same_v<T, float>, std::uint32_t, std::uint64_t>;
    const auto as_scalar = [](const auto &integers) {
      constexpr std::uint64_t type = in::type_code(in::kind::u64);
      return __cxo_tile(in::op::reshape, type, 0,
                        in::inside::id(tiles::cast<std::uint64_t>(integers)));
    };
    if constexpr (std::is_integral_v<T>)
      return static_cast<T>(as_scalar(one));
    else
      return __builtin_bit_cast(T, static_cast<bits>(as_scalar(tiles::bit_cast<bits>(one))));
  }
}

} // namespace cxo::tiles
