// Reductions and scans across a warp or a block.
//
// Every thread of the warp or block must make the same call, and each gets a result. Blocks may
// have any size. T is any trivially copyable type, and `op` any associative operation, by default
// the sum: values are combined in rank order, in a tree that is the same on every device.
#pragma once

#include <cxo/block.hpp>
#include <cxo/detail/collectives.hpp>
#include <cxo/functional.hpp>
#include <cxo/group.hpp>
#include <cxo/shared.hpp>
#include <cxo/warp.hpp>

#include <functional>
#include <type_traits>

namespace cxo {
namespace detail {

// The lanes that this warp has, which in a block's last warp may be fewer than 32.
CXO_INLINE first_lanes present_lanes() noexcept {
  const unsigned rest = block::size() - warp::rank() * 32;
  return {rest < 32 ? rest : 32};
}

CXO_INLINE bool is_full_warp() noexcept {
  return block::size() % 32 == 0 || present_lanes().size() == 32;
}

CXO_INLINE unsigned warp_count() noexcept { return (block::size() + 31) / 32; }

// A value from each warp, and one for each. The first is free again after a collective's second
// barrier, and the second after the next one's first, so two barriers are enough.
template <class T> CXO_INLINE shared_array<T, 2, 32> &warp_scratch() noexcept {
  static shared_array<T, 2, 32> scratch;
  return scratch;
}

} // namespace detail

namespace warp {

template <class T, class Op = std::plus<>> CXO_INLINE T reduce(T value, Op op = {}) {
  if (detail::is_full_warp())
    return subwarp<32>().reduce(value, op);
  return detail::reduce_lanes(detail::present_lanes(), value, op);
}

// Combines the values up to this lane's own.
template <class T, class Op = std::plus<>> CXO_INLINE T inclusive_scan(T value, Op op = {}) {
  // A lane reads only from those below it, which a short warp has too.
  return subwarp<32>().inclusive_scan(value, op);
}

// Combines `initial` and the values before this lane's own.
template <class T, class Op = std::plus<>>
CXO_INLINE T exclusive_scan(T value, std::type_identity_t<T> initial, Op op = {}) {
  return subwarp<32>().exclusive_scan(value, initial, op);
}

} // namespace warp

namespace detail {

// Takes each warp's total from its last lane. Returns the total of the warps before this one,
// which for the first warp is unspecified.
template <class T, class Op> CXO_INLINE T total_before_warp(const T &inclusive, Op &op) {
  T *const totals = warp_scratch<T>()[0].data();
  T *const running = warp_scratch<T>()[1].data();
  if (warp::lane() == present_lanes().size() - 1)
    totals[warp::rank()] = inclusive;
  block::sync();
  if (thread::rank() < warp_count())
    running[warp::lane()] =
        detail::inclusive_scan_lanes(first_lanes{warp_count()}, totals[warp::lane()], op);
  block::sync();
  return running[warp::rank() > 0 ? warp::rank() - 1 : 0];
}

} // namespace detail

// These hold barriers, and take shared memory for 64 values of each T that they are used with.
namespace block {

template <class T, class Op = std::plus<>> CXO_INLINE T reduce(T value, Op op = {}) {
  T *const totals = detail::warp_scratch<T>()[0].data();
  T *const result = detail::warp_scratch<T>()[1].data();
  value = warp::reduce(value, op);
  if (warp::lane() == 0)
    totals[warp::rank()] = value;
  sync();
  if (thread::rank() < detail::warp_count()) {
    value =
        detail::reduce_lanes(detail::first_lanes{detail::warp_count()}, totals[warp::lane()], op);
    if (warp::lane() == 0)
      *result = value;
  }
  sync();
  return *result;
}

template <class T, class Op = std::plus<>> CXO_INLINE T inclusive_scan(T value, Op op = {}) {
  value = warp::inclusive_scan(value, op);
  const T before = detail::total_before_warp(value, op);
  return warp::rank() == 0 ? value : static_cast<T>(op(before, value));
}

template <class T, class Op = std::plus<>>
CXO_INLINE T exclusive_scan(T value, std::type_identity_t<T> initial, Op op = {}) {
  value = warp::inclusive_scan(value, op);
  const T below = warp::shuffle_up(value, 1);
  const T before = detail::total_before_warp(value, op);
  if (warp::rank() > 0)
    initial = static_cast<T>(op(initial, before));
  return warp::lane() == 0 ? initial : static_cast<T>(op(initial, below));
}

} // namespace block
} // namespace cxo
