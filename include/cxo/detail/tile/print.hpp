// Printing tiles.
#pragma once

#include <cxo/detail/tile/math.hpp>

#include <cstdint>
#include <type_traits>

namespace cxo::detail::tiling {

// What `printf` would promote it to.
template <class X> CXO_INLINE auto printable(const X &x) noexcept {
  if constexpr (std::is_convertible_v<X, const char *>) {
    return static_cast<const char *>(x);
  } else {
    using T = typename value_of<X>::type;
    static_assert(scalar<T>, "print takes string literals, numbers and tiles");
    using wide = decltype(promoted(T()));
    if constexpr (is_tile<X>)
      return tiles::cast<wide>(x);
    else
      return promoted(x);
  }
}

template <class X> void print_one(const X &x) {
  if constexpr (std::is_pointer_v<X>) {
    __builtin_printf("%s", x);
  } else if constexpr (std::is_floating_point_v<X>) {
    __builtin_printf("%f", x);
  } else if constexpr (std::is_unsigned_v<X>) {
    __builtin_printf("%llu", static_cast<unsigned long long>(x));
  } else if constexpr (std::is_integral_v<X>) {
    __builtin_printf("%lld", static_cast<long long>(x));
  } else {
    const auto brackets = [](int place, const char *bracket) {
      for (int axis = 0; axis < X::rank; ++axis)
        if (place % shape_of<X>.volume(axis) == 0)
          print_one(bracket);
    };
    for (int i = 0; i < X::size(); ++i) {
      brackets(i, "[");
      print_one(inside::data(x)[i]);
      brackets(i + 1, "]");
      if (i + 1 < X::size())
        print_one(+", ");
    }
  }
}

template <class X> consteval int print_kind() {
  if constexpr (std::is_pointer_v<X>)
    return -1;
  else
    return static_cast<int>(element_of<typename value_of<X>::type>);
}

template <class... Each> CXO_INLINE void print_all(const Each &...each) noexcept {
  if (on_gpu())
    __cxo_tile_access(op::print, 0, 0, handle(), +print_kind<Each>()..., tiling::operand(each)...);
  else
    (tiling::print_one(each), ...);
}

} // namespace cxo::detail::tiling

namespace cxo::tiles {

// Prints string literals, numbers and tiles, one after another, once for the block. The output of
// blocks may interleave.
template <class... Each> CXO_INLINE void print(const Each &...each) noexcept {
  detail::tiling::print_all(detail::tiling::printable(each)...);
}

} // namespace cxo::tiles
