// Clocks, sleeping, the debugger and the profiler, and where on the chip a thread runs.
#pragma once

#include <cxo/detail/assembly.hpp>
#include <cxo/detail/simt.hpp>
#include <cxo/warp.hpp>

#include <cstdint>

namespace cxo::hardware {

// The multiprocessor's cycle counter; on the CPU device, nanoseconds. Memory accesses do not move
// across it.
CXO_INLINE std::uint64_t cycles() noexcept {
  if (!detail::on_gpu())
    return __cxo_cpu_nanoseconds();
  return detail::compute<std::uint64_t, "mov.u64 %0, %clock64;", detail::ptx_ordered>();
}

// Its low half, which is quicker to read.
CXO_INLINE std::uint32_t cycles32() noexcept {
  if (!detail::on_gpu())
    return static_cast<std::uint32_t>(cycles());
  return detail::compute<std::uint32_t, "mov.u32 %0, %clock;", detail::ptx_ordered>();
}

// A clock that the whole device shares. It may advance in steps of a microsecond or more.
CXO_INLINE std::uint64_t nanoseconds() noexcept {
  if (!detail::on_gpu())
    return __cxo_cpu_nanoseconds();
  return detail::compute<std::uint64_t, "mov.u64 %0, %globaltimer;", detail::ptx_ordered>();
}

// Lets other threads run for anything from no time to twice `duration`, and a millisecond at most.
CXO_INLINE void nanosleep(std::uint32_t duration) noexcept {
  if (detail::on_gpu())
    detail::emit<"nanosleep.u32 %0;", detail::ptx_volatile>(duration);
  else
    __cxo_cpu_sleep(duration);
}

// Stops in the debugger. With none attached, it ends the GPU's context or the process.
CXO_INLINE void breakpoint() noexcept {
  if (detail::on_gpu())
    detail::emit<"brkpt;">();
  else
#ifdef __clang__
    __builtin_debugtrap();
#else
    __builtin_trap();
#endif
}

// Raises one of the 16 events that a profiler can count. The CPU device has none.
template <unsigned Event> CXO_INLINE void profiler_event() noexcept {
  static_assert(Event < 16, "profiler events are numbered from 0 to 15");
  if (detail::on_gpu())
    detail::emit<detail::join("pmevent ", Event, ";"), detail::ptx_volatile>();
}

// The multiprocessor that runs this thread just now, and a bound on such numbers. The CPU device
// counts as one.
CXO_INLINE unsigned multiprocessor() noexcept {
  return detail::on_gpu() ? detail::compute<unsigned, "mov.u32 %0, %smid;", detail::ptx_volatile>()
                          : 0;
}
CXO_INLINE unsigned multiprocessor_limit() noexcept {
  return detail::on_gpu() ? detail::compute<unsigned, "mov.u32 %0, %nsmid;">() : 1;
}

// The slot of the multiprocessor that holds this warp just now, and a bound on such numbers.
CXO_INLINE unsigned warp_slot() noexcept {
  return detail::on_gpu()
             ? detail::compute<unsigned, "mov.u32 %0, %warpid;", detail::ptx_volatile>()
             : warp::rank();
}
CXO_INLINE unsigned warp_slot_limit() noexcept {
  return detail::on_gpu() ? detail::compute<unsigned, "mov.u32 %0, %nwarpid;">() : 32;
}

// The same for all threads of a launch, and different for each launch on the device.
CXO_INLINE std::uint64_t launch_id() noexcept {
  return detail::on_gpu() ? detail::compute<std::uint64_t, "mov.u64 %0, %gridid;">()
                          : __cxo_cpu_launch_id();
}

// The static and dynamic shared memory that the block was given, with any padding.
CXO_INLINE unsigned shared_bytes() noexcept {
  return detail::on_gpu() ? detail::compute<unsigned, "mov.u32 %0, %total_smem_size;">()
                          : __cxo_cpu_shared_bytes();
}

} // namespace cxo::hardware
