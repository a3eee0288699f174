// The kernel of `cxo::inclusive_scan`, which reads and writes each element once.
//
// A block takes a tile, posts its total, and learns what precedes it from what earlier blocks have
// posted: the look-back of Merrill and Garland (2016), here on two levels. Tiles form groups of 32.
// One warp gathers the earlier tiles of its group, while another gathers the earlier groups. Those
// are combined strictly left to right, so the result does not depend on how far back it had to
// look.
#pragma once

#include <cxo/atomic.hpp>
#include <cxo/detail/runs.hpp>
#include <cxo/hardware.hpp>
#include <cxo/slice.hpp>

#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace cxo::detail {

template <class In, class T, std::size_t Size = (sizeof(In) > sizeof(T) ? sizeof(In) : sizeof(T))>
using scan_layout = run_layout<Size, 4, std::is_same_v<In, T> ? 240 : 144>;

// A value that one thread posts once, for any block to read. It starts as zeros. Each word holds
// four of the value's bytes and a flag, so values of any size need no fence.
template <class T> class notice {
public:
  CXO_INLINE void post(const T &value) noexcept {
    std::uint32_t parts[count] = {};
    __builtin_memcpy(parts, __builtin_addressof(value), sizeof(T));
    for (std::size_t i = 0; i < count; ++i)
      atomic_ref(words_[i]).store(flag | parts[i], order::relaxed);
  }

  // Leaves `into` empty if the value has not been posted.
  CXO_INLINE void read(running<T> &into) noexcept {
    std::uint32_t parts[count];
    std::uint64_t common = flag;
    for (std::size_t i = 0; i < count; ++i) {
      const std::uint64_t word = atomic_ref(words_[i]).load(order::relaxed);
      parts[i] = static_cast<std::uint32_t>(word);
      common &= word;
    }
    __builtin_memcpy(static_cast<void *>(into.value.at), parts, sizeof(T));
    into.any = common != 0;
  }

private:
  static constexpr std::size_t count = (sizeof(T) + 3) / 4;
  static constexpr std::uint64_t flag = std::uint64_t{1} << 32;

  std::uint64_t words_[count];
};

inline constexpr unsigned group_tiles = 32;

template <class T> struct scan_group {
  notice<T> tiles[group_tiles - 1];
  notice<T> total;
  // Of this group and all before it. The next group's first tile posts it.
  notice<T> through;
  // In the first group alone: how many tiles blocks have taken.
  std::uint64_t taken;
};

// Tiles go to blocks in the order in which they start, so none waits for one that has no room.
template <class Layout, class In>
CXO_INLINE unsigned take_tile(slice<const In> in, std::uint64_t &taken) noexcept {
  // This block or a neighbour will take the tile with its number, which loads during the wait.
  const std::size_t first = std::size_t{block::id().x} * Layout::per_block;
  const std::size_t bytes = least(in.size() - first, Layout::per_block) * sizeof(In);
  for (unsigned line = 128 * thread::rank(); line < bytes; line += 128 * Layout::threads)
    cxo::prefetch(reinterpret_cast<const char *>(in.data() + first) + line);

  static shared_array<unsigned, 1> tile;
  if (thread::rank() == 0)
    tile[0] = static_cast<unsigned>(atomic_ref(taken).fetch_add(1, order::relaxed));
  sync_without_faults();
  return tile[0];
}

// In a long scan the notices are seldom ready at once, and looking delays those who post them.
CXO_INLINE void pause_before_notices() noexcept {
  if (on_gpu() && block::id().x >= 512)
    hardware::nanosleep(1200);
}

// Between two looks at the notices. A block that has faulted posts nothing, and neither do those
// that start after it, so the wait must end then.
CXO_INLINE void pause_for_notices(unsigned looks) noexcept {
  if (!on_gpu())
    return;
  hardware::nanosleep(400);
  if (looks % 16 == 0)
    expect(!__cxo_gpu_stream_faulted(), "another thread has faulted");
  expect_whole_warp();
}

// The tiles of this group before the one at `place`, whose total is `own`. For a whole warp.
template <class T, class Op>
CXO_INLINE running<T> gather_tiles(scan_group<T> &group, unsigned place, running<T> own, Op &op) {
  const unsigned lane = warp::lane();
  running<T> mine;
  if (lane == place) {
    mine = own;
    if (place < group_tiles - 1)
      group.tiles[place].post(own.get());
  }
  pause_before_notices();
  for (unsigned looks = 1;; ++looks) {
    if (lane < place && !mine.any)
      group.tiles[lane].read(mine);
    if (warp::all(mine.any || lane > place))
      break;
    pause_for_notices(looks);
  }
  scan_lanes(mine, place + 1, op);
  if (place == group_tiles - 1 && lane == place)
    group.total.post(mine.get());
  return {warp::shuffle(mine.value, place - 1), place > 0};
}

// The groups before that one, which is not the first. For a whole warp.
template <class T, class Op>
CXO_INLINE running<T> gather_groups(scan_group<T> *groups, unsigned group, Op &op) {
  // Lane N looks N + 1 groups back.
  const unsigned lane = warp::lane();
  running<T> total, through;
  unsigned start = 0;
  pause_before_notices();
  for (unsigned looks = 1, wanted = 32;; ++looks) {
    if (lane < group && lane < wanted) {
      scan_group<T> &earlier = groups[group - 1 - lane];
      (lane == group - 1 ? earlier.total : earlier.through).read(through);
      if (!total.any)
        earlier.total.read(total);
    }
    if (const lane_mask ends = warp::ballot(through.any)) {
      wanted = start = static_cast<unsigned>(__builtin_ctz(ends));
      if (warp::all(total.any || lane >= start))
        break;
    }
    pause_for_notices(looks);
  }
  running<T> result = {warp::shuffle(through.value, start), true};
  while (start-- > 0) {
    // One copy of the operation, so that no step rounds differently.
    unroll<1>();
    result.add(warp::shuffle(total.value, start).at[0], op);
    expect_whole_warp();
  }
  return result;
}

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wattributes"
template <class Layout, class In, class T, class Op>
[[cxo::kernel, cxo::block_dims(Layout::threads)]] void
scan_kernel([[cxo::may_alias]] slice<const In> in, [[cxo::may_alias]] slice<T> out,
            slice<scan_group<T>> groups, Op op) {
  const unsigned tile = take_tile<Layout>(in, groups[0].taken);
  const unsigned group = tile / group_tiles, place = tile % group_tiles;
  const std::size_t first =
      least(std::size_t{tile} * Layout::per_block + warp::rank() * Layout::per_warp, in.size());
  const unsigned count = Layout::in_warp(first, in.size()), busy = Layout::busy_lanes(count);

  const In *const run = load_run<Layout>(in.data() + first, count);
  running<T> mine;
  add_run<Layout>(mine, run, Layout::in_lane(count), op);
  scan_lanes(mine, busy, op);
  const auto lanes_before = warp::shuffle_up(mine.value, 1);

  // What precedes a warp, in order: the earlier groups, tiles and warps.
  static shared_array<running<T>, 2 + Layout::warps> before;
  if (warp::lane() == (busy > 0 ? busy - 1 : 0))
    before[2 + warp::rank()] = mine;
  sync_without_faults();
  if (warp::rank() == 0) {
    running<T> own;
    for (unsigned i = 2; i < before.size(); ++i)
      if (before[i].any)
        own.add(before[i].get(), op);
    expect_whole_warp();
    const running<T> tiles = gather_tiles(groups[group], place, own, op);
    if (warp::lane() == 0)
      before[1] = tiles;
  } else if (warp::rank() == 1) {
    running<T> earlier;
    if (group > 0)
      earlier = gather_groups(groups.data(), group, op);
    if (warp::lane() == 0) {
      before[0] = earlier;
      if (group > 0 && place == 0)
        groups[group - 1].through.post(earlier.get());
    }
  }
  sync_without_faults();

  running<T> total;
  if (warp::lane() < busy) {
    for (unsigned i = 0; i < 2 + warp::rank(); ++i)
      if (before[i].any)
        total.add(before[i].get(), op);
    if (warp::lane() > 0)
      total.add(lanes_before.at[0], op);
  }
  if constexpr (Layout::staged) {
    T *const stage = Layout::template stage<T>();
    add_run<Layout>(total, run, Layout::in_lane(count), op, stage + warp::lane() * Layout::run);
    copy_part<false, Layout::per_warp>(out.data() + first, stage, count);
  } else {
    add_run<Layout>(total, run, Layout::in_lane(count), op, out.data() + (run - in.data()));
  }
}
#pragma GCC diagnostic pop

} // namespace cxo::detail
