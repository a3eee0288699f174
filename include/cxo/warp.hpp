// The 32 threads of a warp, its lanes, passing values without memory.
//
// A function that takes `lanes` waits until each of those lanes has called it with the same mask,
// which must hold the caller. Lanes that have returned, or that a short last warp lacks, are left
// out, and a value shuffled from a lane that takes no part is unspecified. Only `sync` orders
// memory accesses.
#pragma once

#include <cxo/block.hpp>
#include <cxo/detail/assembly.hpp>
#include <cxo/detail/bytewise.hpp>
#include <cxo/detail/simt.hpp>

#include <cstdint>
#include <type_traits>

namespace cxo {

// Bit N stands for lane N.
using lane_mask = std::uint32_t;

namespace detail::nvvm {
[[gnu::const]] unsigned lane() noexcept asm("llvm.nvvm.read.ptx.sreg.laneid");
[[gnu::const]] lane_mask lanes_below() noexcept asm("llvm.nvvm.read.ptx.sreg.lanemask.lt");
[[gnu::const]] lane_mask lanes_above() noexcept asm("llvm.nvvm.read.ptx.sreg.lanemask.gt");
lane_mask active_lanes() noexcept asm("llvm.nvvm.activemask");
void sync_warp(lane_mask) noexcept asm("llvm.nvvm.bar.warp.sync");
lane_mask ballot(lane_mask, bool) noexcept asm("llvm.nvvm.vote.ballot.sync");
bool vote_all(lane_mask, bool) noexcept asm("llvm.nvvm.vote.all.sync");
bool vote_any(lane_mask, bool) noexcept asm("llvm.nvvm.vote.any.sync");
lane_mask match_32(lane_mask, std::uint32_t) noexcept asm("llvm.nvvm.match.any.sync.i32");
lane_mask match_64(lane_mask, std::uint64_t) noexcept asm("llvm.nvvm.match.any.sync.i64");
unsigned shuffle(lane_mask, unsigned, unsigned, unsigned) noexcept
    asm("llvm.nvvm.shfl.sync.idx.i32");
unsigned shuffle_up(lane_mask, unsigned, unsigned, unsigned) noexcept
    asm("llvm.nvvm.shfl.sync.up.i32");
unsigned shuffle_down(lane_mask, unsigned, unsigned, unsigned) noexcept
    asm("llvm.nvvm.shfl.sync.down.i32");
unsigned shuffle_xor(lane_mask, unsigned, unsigned, unsigned) noexcept
    asm("llvm.nvvm.shfl.sync.bfly.i32");
} // namespace detail::nvvm

namespace warp {

inline constexpr lane_mask all_lanes = ~lane_mask{0};

CXO_INLINE constexpr unsigned size() noexcept { return 32; }

// This warp's number in its block.
CXO_INLINE unsigned rank() noexcept { return thread::rank() / size(); }

// This thread's number in its warp.
CXO_INLINE unsigned lane() noexcept {
  return detail::on_gpu() ? detail::nvvm::lane() : thread::rank() % size();
}

CXO_INLINE lane_mask lanes_below() noexcept {
  return detail::on_gpu() ? detail::nvvm::lanes_below() : (lane_mask{1} << lane()) - 1;
}

CXO_INLINE lane_mask lanes_above() noexcept {
  return detail::on_gpu() ? detail::nvvm::lanes_above() : ~lane_mask{1} << lane();
}

// The lanes that happen to be making this call together. Lanes that took the same path may still
// come in several groups.
CXO_INLINE lane_mask active_lanes() noexcept {
  return detail::on_gpu() ? detail::nvvm::active_lanes()
                          : __cxo_cpu_active_lanes(detail::wait_site());
}

} // namespace warp

namespace detail {

// The lane that a shuffle within runs of `width` lanes reads from.
CXO_INLINE constexpr unsigned shuffle_source(warp_op op, unsigned lane, unsigned argument,
                                             unsigned width) noexcept {
  const unsigned first = lane & ~(width - 1);
  const unsigned step = argument % 32;
  if (op == warp_op::shuffle)
    return first + step % width;
  if (op == warp_op::shuffle_up)
    return lane - first >= step ? lane - step : lane;
  const unsigned source = op == warp_op::shuffle_down ? lane + step : lane ^ step;
  return source < first + width ? source : lane;
}

template <warp_op Op, unsigned Width, class T>
CXO_INLINE T shuffle(const T &value, unsigned argument, lane_mask lanes) noexcept {
  static_assert(bytewise<T>, "a shuffled value must be trivially copyable");
  T result = value;
  void *const bytes = __builtin_addressof(result);
  if (!on_gpu()) {
    __cxo_cpu_exchange(wait_site(), Op, lanes, shuffle_source(Op, warp::lane(), argument, Width),
                       __builtin_addressof(value), sizeof(T), bytes);
    return result;
  }
  constexpr unsigned limits = (32 - Width) << 8 | (Op == warp_op::shuffle_up ? 0 : 31);
  unsigned words[(sizeof(T) + 3) / 4] = {};
  __builtin_memcpy(words, bytes, sizeof(T));
  for (unsigned &word : words) {
    if constexpr (Op == warp_op::shuffle)
      word = nvvm::shuffle(lanes, word, argument, limits);
    else if constexpr (Op == warp_op::shuffle_up)
      word = nvvm::shuffle_up(lanes, word, argument, limits);
    else if constexpr (Op == warp_op::shuffle_down)
      word = nvvm::shuffle_down(lanes, word, argument, limits);
    else
      word = nvvm::shuffle_xor(lanes, word, argument, limits);
  }
  __builtin_memcpy(bytes, words, sizeof(T));
  return result;
}

struct lane_match {
  lane_mask present, equal;
};

// Who takes part, and whose bits are `wanted`.
template <class Bits>
CXO_INLINE lane_match match_on_cpu(warp_op op, Bits mine, Bits wanted, lane_mask lanes) noexcept {
  Bits all[32];
  lane_match match = {
      __cxo_cpu_exchange(wait_site(), op, lanes, each_lane, &mine, sizeof(Bits), all), 0};
  for (unsigned lane = 0; lane < 32; ++lane)
    match.equal |= lane_mask{all[lane] == wanted} << lane;
  match.equal &= match.present;
  return match;
}

template <class T> CXO_INLINE auto match_key(const T &value) noexcept {
  static_assert(sizeof(T) <= 8 &&
                    (std::has_unique_object_representations_v<T> || std::is_floating_point_v<T>),
                "lanes match values of at most 8 bytes that have no padding");
  std::conditional_t<sizeof(T) <= 4, std::uint32_t, std::uint64_t> key = 0;
  __builtin_memcpy(&key, __builtin_addressof(value), sizeof(T));
  return key;
}

} // namespace detail

namespace warp {

CXO_INLINE void sync(lane_mask lanes = all_lanes) noexcept {
  if (detail::on_gpu())
    detail::nvvm::sync_warp(lanes);
  else
    __cxo_cpu_exchange(detail::wait_site(), detail::warp_op::sync, lanes, 0, nullptr, 0, nullptr);
}

// The shuffles take any trivially copyable type, and their second argument modulo 32.

// The value that lane `source` passed.
template <class T>
CXO_INLINE T shuffle(T value, unsigned source, lane_mask lanes = all_lanes) noexcept {
  return detail::shuffle<detail::warp_op::shuffle, 32>(value, source, lanes);
}

// The value of the lane `distance` below, or this lane's own if there is none.
template <class T>
CXO_INLINE T shuffle_up(T value, unsigned distance, lane_mask lanes = all_lanes) noexcept {
  return detail::shuffle<detail::warp_op::shuffle_up, 32>(value, distance, lanes);
}

// The value of the lane `distance` above, or this lane's own if there is none.
template <class T>
CXO_INLINE T shuffle_down(T value, unsigned distance, lane_mask lanes = all_lanes) noexcept {
  return detail::shuffle<detail::warp_op::shuffle_down, 32>(value, distance, lanes);
}

// The value of lane `lane() ^ bits`.
template <class T>
CXO_INLINE T shuffle_xor(T value, unsigned bits, lane_mask lanes = all_lanes) noexcept {
  return detail::shuffle<detail::warp_op::shuffle_xor, 32>(value, bits, lanes);
}

// The lanes that passed true.
CXO_INLINE lane_mask ballot(bool vote, lane_mask lanes = all_lanes) noexcept {
  if (detail::on_gpu())
    return detail::nvvm::ballot(lanes, vote);
  return detail::match_on_cpu<std::uint8_t>(detail::warp_op::vote, vote, 1, lanes).equal;
}

CXO_INLINE bool all(bool vote, lane_mask lanes = all_lanes) noexcept {
  return detail::on_gpu() ? detail::nvvm::vote_all(lanes, vote) : ballot(!vote, lanes) == 0;
}

CXO_INLINE bool any(bool vote, lane_mask lanes = all_lanes) noexcept {
  return detail::on_gpu() ? detail::nvvm::vote_any(lanes, vote) : ballot(vote, lanes) != 0;
}

// The lanes whose value has the same bits as this lane's.
template <class T> CXO_INLINE lane_mask match_any(T value, lane_mask lanes = all_lanes) noexcept {
  const auto key = detail::match_key(value);
  if (!detail::on_gpu())
    return detail::match_on_cpu(detail::warp_op::match, key, key, lanes).equal;
  if constexpr (sizeof(key) == 4)
    return detail::nvvm::match_32(lanes, key);
  else
    return detail::nvvm::match_64(lanes, key);
}

// Whether all the values have the same bits.
template <class T> CXO_INLINE bool match_all(T value, lane_mask lanes = all_lanes) noexcept {
  const auto key = detail::match_key(value);
  if (detail::on_gpu())
    return detail::compute<lane_mask,
                           detail::join("match.all.sync.b", 8 * sizeof(key), " %0, %1, %2;"),
                           detail::ptx_volatile | detail::ptx_convergent>(key, lanes) != 0;
  const detail::lane_match match = detail::match_on_cpu(detail::warp_op::match, key, key, lanes);
  return match.equal == match.present;
}

// True in exactly one of the lanes, and in the same one each time.
CXO_INLINE bool elect(lane_mask lanes = all_lanes) noexcept {
  if (!__cxo_arch_in("90"))
    return (ballot(true, lanes) & lanes_below()) == 0;
  __cxo_require("elect", "90", 80);
  // Not through `emit`, which every program that includes this header would pay to instantiate.
  bool elected = false;
  void *const operands[] = {&elected, &lanes};
  __cxo_ptx("elect.sync _|%0, %1;", "=b,r", detail::ptx_volatile | detail::ptx_convergent,
            operands);
  return elected;
}

} // namespace warp
} // namespace cxo
