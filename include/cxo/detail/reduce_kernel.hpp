// The kernel of `cxo::reduce`.
#pragma once

#include <cxo/detail/runs.hpp>
#include <cxo/slice.hpp>

#include <cstddef>

namespace cxo::detail {

template <class In, class T>
using reduce_layout = run_layout<sizeof(In), sizeof(T) <= 128 ? 8 : 4, 112>;

// Each warp combines `rounds` adjacent parts. A block writes `start`, if that holds a value,
// combined with all that its warps found.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wattributes"
template <class Layout, class In, class T, class Op>
[[cxo::kernel, cxo::block_dims(Layout::threads)]] void
reduce_kernel(slice<const In> in, slice<T> out, running<T> start, std::size_t rounds, Op op) {
  const std::size_t span = rounds * Layout::per_warp;
  const std::size_t block_first = block::id().x * span * Layout::warps;
  const std::size_t warp_first = block_first + warp::rank() * span;
  const std::size_t warp_end = least(warp_first + span, in.size());

  running<T> total;
  for (std::size_t first = warp_first; first < warp_end; first += Layout::per_warp) {
    unroll<1>();
    const unsigned count = Layout::in_warp(first, warp_end), busy = Layout::busy_lanes(count);
    running<T> mine;
    add_run<Layout>(mine, load_run<Layout>(in.data() + first, count), Layout::in_lane(count), op);
    scan_lanes(mine, busy, op);
    const auto part = warp::shuffle(mine.value, busy - 1);
    if (warp::lane() == 0)
      total.add(part.at[0], op);
  }

  static shared_array<running<T>, Layout::warps> totals;
  if (warp::lane() == 0)
    totals[warp::rank()] = total;
  sync_without_faults();
  if (thread::rank() != 0)
    return;
  total = start;
  for (running<T> &each : totals)
    if (each.any)
      total.add(each.get(), op);
  out[block::id().x] = total.get();
}
#pragma GCC diagnostic pop

} // namespace cxo::detail
