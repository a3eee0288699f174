// Reductions and scans over any group of lanes.
//
// Values are combined in rank order and in a fixed tree, so an operation need only be associative,
// and floating-point results are the same on every device.
#pragma once

#include <cxo/detail/assembly.hpp>
#include <cxo/functional.hpp>
#include <cxo/warp.hpp>

#include <functional>
#include <type_traits>

namespace cxo::detail {

template <class Op, template <class> class Known, class T>
inline constexpr bool is_op = std::is_same_v<Op, Known<void>> || std::is_same_v<Op, Known<T>>;

// The `redux` instruction that does Op on T, or null.
template <class T, class Op> consteval const char *redux_name() {
  if (!std::is_integral_v<T> || sizeof(T) != 4)
    return nullptr;
  return is_op<Op, std::plus, T>      ? "add.s32"
         : is_op<Op, std::bit_and, T> ? "and.b32"
         : is_op<Op, std::bit_or, T>  ? "or.b32"
         : is_op<Op, std::bit_xor, T> ? "xor.b32"
         : is_op<Op, minimum, T>      ? (std::is_signed_v<T> ? "min.s32" : "min.u32")
         : is_op<Op, maximum, T>      ? (std::is_signed_v<T> ? "max.s32" : "max.u32")
                                      : nullptr;
}

// The first `count` lanes of the warp, as a group.
struct first_lanes {
  unsigned count;

  CXO_INLINE unsigned size() const noexcept { return count; }
  CXO_INLINE unsigned rank() const noexcept { return warp::lane(); }
  CXO_INLINE lane_mask lanes() const noexcept { return warp::all_lanes >> (32 - count); }
  template <class T> CXO_INLINE T shuffle(T value, unsigned source) const noexcept {
    return warp::shuffle(value, source, lanes());
  }
  template <class T> CXO_INLINE T shuffle_up(T value, unsigned distance) const noexcept {
    return warp::shuffle_up(value, distance, lanes());
  }
  template <class T> CXO_INLINE T shuffle_down(T value, unsigned distance) const noexcept {
    return warp::shuffle_down(value, distance, lanes());
  }
};

// With `Butterfly`, the group has that many lanes, a power of two, and a `shuffle_xor`.
template <unsigned Butterfly = 0, class Group, class T, class Op>
CXO_INLINE T reduce_lanes(const Group &group, T value, Op &op) {
  if constexpr (redux_name<T, Op>() != nullptr) {
    if (__cxo_arch_in("80"))
      return compute<T, join("redux.sync.", redux_name<T, Op>(), " %0, %1, %2;"),
                     ptx_volatile | ptx_convergent>(value, group.lanes());
  }
  if constexpr (Butterfly != 0) {
    constexpr bool commutes = std::is_arithmetic_v<T> && is_op<Op, std::plus, T>;
    for (unsigned step = 1; step < Butterfly; step *= 2) {
      const T other = group.shuffle_xor(value, step);
      const bool upper = !commutes && (group.rank() & step) != 0;
      value = static_cast<T>(op(upper ? other : value, upper ? value : other));
    }
    return value;
  } else {
    for (unsigned step = 1; step < group.size(); step *= 2) {
      const T other = group.shuffle_down(value, step);
      if (group.rank() % (2 * step) == 0 && group.rank() + step < group.size())
        value = static_cast<T>(op(value, other));
    }
    return group.shuffle(value, 0);
  }
}

template <class Group, class T, class Op>
CXO_INLINE T inclusive_scan_lanes(const Group &group, T value, Op &op) {
  for (unsigned step = 1; step < group.size(); step *= 2) {
    const T below = group.shuffle_up(value, step);
    if (group.rank() >= step)
      value = static_cast<T>(op(below, value));
  }
  return value;
}

template <class Group, class T, class Op>
CXO_INLINE T exclusive_scan_lanes(const Group &group, T value, T initial, Op &op) {
  const T below = group.shuffle_up(detail::inclusive_scan_lanes(group, value, op), 1);
  return group.rank() == 0 ? initial : static_cast<T>(op(initial, below));
}

} // namespace cxo::detail
