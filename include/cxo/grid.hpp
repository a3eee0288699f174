// Waiting for all the threads of a launch, or of the launch before it.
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

// Waits until the kernel before this one on the stream has ended, and shows what it wrote.
//
// From sm_90, a kernel that calls this may start before that one has ended: CUDA's programmatic
// dependent launch. Until a thread has made the call, or passed a barrier after one that has, it
// must not read what earlier kernels write, nor write what they use. Some thread must make the
// call, or later work on the stream may not wait for them either.
CXO_INLINE void wait_for_previous() noexcept {
  using namespace detail;
  if (!__cxo_arch_in("90"))
    return;
  __cxo_uses(waits_for_previous);
  __cxo_require("a dependent launch", "90", 78);
  emit<"griddepcontrol.wait;">();
  // The thread ends as after a fault of its own, and the first one is what gets reported.
  expect(!__cxo_gpu_stream_faulted(), "an earlier kernel on the stream has faulted");
}

// Lets a following kernel that calls `wait_for_previous` start, once each block of this one has
// made this call or ended. It orders no memory.
CXO_INLINE void let_next_start() noexcept {
  if (!__cxo_arch_in("90"))
    return;
  __cxo_require("a dependent launch", "90", 78);
  detail::emit<"griddepcontrol.launch_dependents;">();
}

} // namespace cxo::grid
