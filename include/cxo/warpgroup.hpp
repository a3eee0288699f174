// Warpgroups: runs of four warps, which share `wgmma` instructions and trade registers.
#pragma once

#include <cxo/block.hpp>
#include <cxo/detail/assembly.hpp>

namespace cxo {
namespace detail {

template <text Action, unsigned Registers> CXO_INLINE void set_register_limit() noexcept {
  static_assert(Registers >= 24 && Registers <= 256 && Registers % 8 == 0,
                "a thread keeps a multiple of 8 registers, from 24 to 256");
  if (!on_gpu())
    return;
  __cxo_uses(traps_on_fault);
  __cxo_require("setmaxnreg", "90a,100f,101f,110f,120f", 80);
  emit<join("setmaxnreg.", Action, ".sync.aligned.u32 ", Registers, ";"), ptx_collective>();
}

} // namespace detail

namespace warpgroup {

CXO_INLINE constexpr unsigned size() noexcept { return 128; }

// This warpgroup's number in its block.
CXO_INLINE unsigned rank() noexcept { return thread::rank() / size(); }

// These change how many registers each thread of the warpgroup has, and all of them must call. The
// kernel needs `[[cxo::launch_bounds(threads, 1)]]`, and each role in one branch of an `if`. They
// need sm_90a or Blackwell's `a` or `f` forms, and do nothing on the CPU device.
template <unsigned Registers> CXO_INLINE void decrease_registers() noexcept {
  detail::set_register_limit<"dec", Registers>();
}

// Waits until other warpgroups have given up enough.
template <unsigned Registers> CXO_INLINE void increase_registers() noexcept {
  detail::set_register_limit<"inc", Registers>();
}

} // namespace warpgroup
} // namespace cxo
