// Groups of threads as values, for code that should work on any of them.
//
// Every group has `size()` in threads, this thread's `rank()` in it, and `sync()`. All its threads
// must make each call that involves the others. The groups within a warp have the functions of
// <cxo/warp.hpp> and <cxo/reduce.hpp> too, with ranks in place of lanes.
#pragma once

#include <cxo/block.hpp>
#include <cxo/cluster.hpp>
#include <cxo/detail/collectives.hpp>
#include <cxo/grid.hpp>
#include <cxo/integer.hpp>
#include <cxo/warp.hpp>

#include <cstddef>
#include <functional>
#include <type_traits>

namespace cxo {
namespace detail {

namespace types {

// What follows from a group's `lanes`, `ranks_of` and shuffles.
template <class Group, unsigned Butterfly> class lane_collectives {
public:
  CXO_INLINE void sync() const noexcept { warp::sync(self().lanes()); }
  CXO_INLINE bool all(bool vote) const noexcept { return warp::all(vote, self().lanes()); }
  CXO_INLINE bool any(bool vote) const noexcept { return warp::any(vote, self().lanes()); }
  CXO_INLINE bool elect() const noexcept { return warp::elect(self().lanes()); }

  // In these two results, bit N stands for rank N.
  CXO_INLINE std::uint32_t ballot(bool vote) const noexcept {
    return self().ranks_of(warp::ballot(vote, self().lanes()));
  }
  template <class T> CXO_INLINE std::uint32_t match_any(T value) const noexcept {
    return self().ranks_of(warp::match_any(value, self().lanes()));
  }
  template <class T> CXO_INLINE bool match_all(T value) const noexcept {
    return warp::match_all(value, self().lanes());
  }

  template <class T, class Op = std::plus<>> CXO_INLINE T reduce(T value, Op op = {}) const {
    return detail::reduce_lanes<Butterfly>(whole(), value, op);
  }
  template <class T, class Op = std::plus<>>
  CXO_INLINE T inclusive_scan(T value, Op op = {}) const {
    return detail::inclusive_scan_lanes(whole(), value, op);
  }
  template <class T, class Op = std::plus<>>
  CXO_INLINE T exclusive_scan(T value, std::type_identity_t<T> initial, Op op = {}) const {
    return detail::exclusive_scan_lanes(whole(), value, initial, op);
  }

private:
  friend Group;
  lane_collectives() = default;

  CXO_INLINE const Group &self() const noexcept { return static_cast<const Group &>(*this); }

  CXO_INLINE const Group &whole() const noexcept {
    expect(on_gpu() || warp::ballot(true, self().lanes()) == self().lanes(),
           "some of the group's threads are missing from this reduction or scan");
    return self();
  }
};

} // namespace types
using types::lane_collectives;

} // namespace detail

// The run of `Size` lanes that holds this thread. The block's size must be a multiple of `Size`.
template <unsigned Size = 32> class subwarp : public detail::lane_collectives<subwarp<Size>, Size> {
  static_assert(Size >= 1 && Size <= 32 && (Size & (Size - 1)) == 0,
                "a subwarp has 1, 2, 4, 8, 16 or 32 lanes");

public:
  CXO_INLINE subwarp() noexcept {} // NOLINT(modernize-use-equals-default): not an aggregate

  CXO_INLINE static constexpr unsigned size() noexcept { return Size; }
  CXO_INLINE unsigned rank() const noexcept { return warp::lane() % Size; }
  // This group's number among those of its size in the block.
  CXO_INLINE unsigned index() const noexcept { return thread::rank() / Size; }
  CXO_INLINE lane_mask lanes() const noexcept { return warp::all_lanes >> (32 - Size) << first(); }

  template <class T> CXO_INLINE T shuffle(T value, unsigned source) const noexcept {
    return detail::shuffle<detail::warp_op::shuffle, Size>(value, source, lanes());
  }
  template <class T> CXO_INLINE T shuffle_up(T value, unsigned distance) const noexcept {
    return detail::shuffle<detail::warp_op::shuffle_up, Size>(value, distance, lanes());
  }
  template <class T> CXO_INLINE T shuffle_down(T value, unsigned distance) const noexcept {
    return detail::shuffle<detail::warp_op::shuffle_down, Size>(value, distance, lanes());
  }
  template <class T> CXO_INLINE T shuffle_xor(T value, unsigned bits) const noexcept {
    return detail::shuffle<detail::warp_op::shuffle_xor, Size>(value, bits % Size, lanes());
  }

private:
  friend detail::lane_collectives<subwarp, Size>;

  CXO_INLINE unsigned first() const noexcept { return warp::lane() % 32 / Size * Size; }
  CXO_INLINE std::uint32_t ranks_of(lane_mask some) const noexcept {
    return (some & lanes()) >> first();
  }
};

// Any set of lanes that holds this thread's. Ranks follow the order of the lanes.
class lane_group : public detail::lane_collectives<lane_group, 0> {
public:
  // Faults unless `lanes` holds this thread's.
  CXO_INLINE explicit lane_group(lane_mask lanes) noexcept : lanes_(lanes) {
    detail::expect((lanes >> warp::lane() & 1) != 0, "a lane_group must hold the calling lane");
  }

  // The lanes that happen to be making this call together: CUDA's coalesced group.
  CXO_INLINE static lane_group active() noexcept { return lane_group(warp::active_lanes(), 0); }

  // The threads of this group that pass the same `key`.
  template <class T> CXO_INLINE lane_group partition(T key) const noexcept {
    return lane_group(warp::match_any(key, lanes_), 0);
  }

  CXO_INLINE unsigned size() const noexcept { return count(lanes_); }
  CXO_INLINE unsigned rank() const noexcept { return count(lanes_ & warp::lanes_below()); }
  CXO_INLINE lane_mask lanes() const noexcept { return lanes_; }

  // `source` is taken modulo the size.
  template <class T> CXO_INLINE T shuffle(T value, unsigned source) const noexcept {
    return from_rank(value, source < size() ? source : source % size());
  }
  template <class T> CXO_INLINE T shuffle_up(T value, unsigned distance) const noexcept {
    return from_rank(value, distance <= rank() ? rank() - distance : rank());
  }
  template <class T> CXO_INLINE T shuffle_down(T value, unsigned distance) const noexcept {
    return from_rank(value, distance < size() - rank() ? rank() + distance : rank());
  }

private:
  friend detail::lane_collectives<lane_group, 0>;

  CXO_INLINE lane_group(lane_mask lanes, int /*unchecked*/) noexcept : lanes_(lanes) {}

  CXO_INLINE static unsigned count(lane_mask some) noexcept {
    return static_cast<unsigned>(__builtin_popcount(some));
  }
  template <class T> CXO_INLINE T from_rank(const T &value, unsigned source) const noexcept {
    return warp::shuffle(value, nth_set_bit(lanes_, source), lanes_);
  }
  CXO_INLINE std::uint32_t ranks_of(lane_mask some) const noexcept {
    std::uint32_t ranks = 0;
    for (some &= lanes_; some != 0; some &= some - 1)
      ranks |= 1U << count(lanes_ & ~some & (some - 1));
    return ranks;
  }

  lane_mask lanes_;
};

struct block_group {
  CXO_INLINE unsigned size() const noexcept { return block::size(); }
  CXO_INLINE unsigned rank() const noexcept { return thread::rank(); }
  CXO_INLINE void sync() const noexcept { block::sync(); }
};

struct cluster_group {
  CXO_INLINE unsigned size() const noexcept { return cluster::size() * block::size(); }
  CXO_INLINE unsigned rank() const noexcept {
    return cluster::block_rank() * block::size() + thread::rank();
  }
  CXO_INLINE void sync() const noexcept { cluster::sync(); }
};

struct grid_group {
  CXO_INLINE std::size_t size() const noexcept { return grid::size() * block::size(); }
  CXO_INLINE std::size_t rank() const noexcept {
    return block::rank() * block::size() + thread::rank();
  }
  CXO_INLINE void sync() const noexcept { grid::sync(); }
};

} // namespace cxo
