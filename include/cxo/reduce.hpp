// Reductions and scans across a warp or a block.
//
// Every thread of the warp or block must make the same call, and each gets a result. Threads that
// have returned are left out of a warp's, and are a fault in a block's. Blocks may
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

// Calls `collective` with the warp's lanes as a group, less any that it lacks or that have
// returned.
template <class F> CXO_INLINE auto with_live_lanes(F collective) {
  const lane_mask live = warp::ballot(true);
  if (live == warp::all_lanes) [[likely]]
    return collective(subwarp<32>());
  return collective(lane_group(live));
}

// A GPU would let the barrier pass, and leave out what the others were to bring.
CXO_INLINE void sync_whole_block() noexcept {
  expect(block::sync_count(true) == block::size(),
         "some of the block's threads returned before this reduction or scan");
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
  return detail::with_live_lanes([&](auto lanes) { return lanes.reduce(value, op); });
}

// Combines the values up to this lane's own.
template <class T, class Op = std::plus<>> CXO_INLINE T inclusive_scan(T value, Op op = {}) {
  return detail::with_live_lanes([&](auto lanes) { return lanes.inclusive_scan(value, op); });
}

// Combines `initial` and the values before this lane's own.
template <class T, class Op = std::plus<>>
CXO_INLINE T exclusive_scan(T value, std::type_identity_t<T> initial, Op op = {}) {
  return detail::with_live_lanes(
      [&](auto lanes) { return lanes.exclusive_scan(value, initial, op); });
}

} // namespace warp

namespace detail {

// Takes each warp's total from its last lane. Returns the total of the warps before this one,
// which for the first warp is unspecified.
template <class T, class Op> CXO_INLINE T total_before_warp(const T &inclusive, Op &op) {
  T *const totals = warp_scratch<T>()[0].data();
  T *const running = warp_scratch<T>()[1].data();
  if (warp::lane() == 31 || thread::rank() == block::size() - 1)
    totals[warp::rank()] = inclusive;
  sync_whole_block();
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
  detail::sync_whole_block();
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
