// A barrier for all the threads of a launch.
#pragma once

#include <cxo/block.hpp>
#include <cxo/detail/assembly.hpp>
#include <cxo/detail/simt.hpp>

#include <cstddef>
#include <cstdint>

namespace cxo::grid {

// The number of blocks in the grid.
CXO_INLINE std::size_t size() noexcept {
  return std::size_t{__cxo_grid_dim(0)} * __cxo_grid_dim(1) * __cxo_grid_dim(2);
}

// Waits until every thread of the grid has made this same call, and orders their memory accesses.
// The launch becomes cooperative: it is refused unless all its blocks fit on the device at once.
CXO_INLINE void sync() noexcept {
  using namespace detail;
  __cxo_uses(uses_grid_sync | traps_on_fault);
  if (!on_gpu()) {
    __cxo_cpu_gang_arrive(wait_site(), gang_kind::grid);
    __cxo_cpu_gang_wait(wait_site(), gang_kind::grid);
    return;
  }
  block::sync();
  if (thread::rank() == 0) {
    // The driver gives each cooperative launch a workspace, whose second word is for this.
    const auto workspace = compute<std::uint32_t *, "{ .reg .b32 low, high;\n"
                                                    "mov.u32 high, %envreg1;\n"
                                                    "mov.u32 low, %envreg2;\n"
                                                    "mov.b64 %0, {low, high}; }">();
    expect(workspace != nullptr, "grid::sync needs a cooperative launch");
    // The blocks' shares add up to the top bit, so the counter never needs a reset.
    constexpr std::uint32_t phase = 1U << 31;
    const auto share = static_cast<std::uint32_t>(block::rank() == 0 ? phase - (size() - 1) : 1);
    const auto before =
        compute<std::uint32_t, "atom.release.gpu.add.u32 %0, [%1+4], %2;", ptx_ordered>(workspace,
                                                                                        share);
    std::uint32_t now = 0;
    do
      now = compute<std::uint32_t, "ld.acquire.gpu.u32 %0, [%1+4];", ptx_ordered>(workspace);
    while (((before ^ now) & phase) == 0);
  }
  block::sync();
}

} // namespace cxo::grid
