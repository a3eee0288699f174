// The ways into the CPU device's barriers and collectives.
#include "runtime/device/core/Context.h"

#include <cxo/detail/simt.hpp>

using namespace cxo;
using namespace cxo::core;
using namespace cxo::detail;

namespace {

/// These services are for threads that have fibers of their own.
CXO_INLINE const abi::CpuCalls &fiberCalls() {
  __cxo_uses(waits);
  return *cpuBlock()->Calls;
}

} // namespace

CXO_PRIMITIVE std::uint32_t __cxo_cpu_barrier(std::uint32_t Site, barrier_op Op, std::uint32_t Id,
                                              std::uint32_t Threads, bool Vote) noexcept {
  return fiberCalls().Barrier(cpuBlock(), Site, Op, Id, Threads, Vote);
}

CXO_PRIMITIVE std::uint32_t __cxo_cpu_exchange(std::uint32_t Site, warp_op Op, std::uint32_t Lanes,
                                               std::uint32_t Source, const void *Input,
                                               std::size_t Size, void *Output) noexcept {
  return fiberCalls().Exchange(cpuBlock(), Site, Op, Lanes, Source, Input, Size, Output);
}

CXO_PRIMITIVE std::uint32_t __cxo_cpu_active_lanes(std::uint32_t Site) noexcept {
  return fiberCalls().ActiveLanes(cpuBlock(), Site);
}

CXO_PRIMITIVE void __cxo_cpu_gang_arrive(std::uint32_t Site, gang_kind Kind) noexcept {
  fiberCalls().GangArrive(cpuBlock(), Site, Kind);
}

CXO_PRIMITIVE void __cxo_cpu_gang_wait(std::uint32_t Site, gang_kind Kind) noexcept {
  fiberCalls().GangWait(cpuBlock(), Site, Kind);
}

CXO_PRIMITIVE void *__cxo_cpu_map_shared(std::uint32_t Site, const void *Local,
                                         std::uint32_t Rank) noexcept {
  return fiberCalls().MapShared(cpuBlock(), Site, Local, Rank);
}

CXO_PRIMITIVE void __cxo_cpu_mbarrier_init(std::uint64_t *Word, std::uint32_t Arrivals) noexcept {
  fiberCalls().MbarrierInit(Word, Arrivals);
}

CXO_PRIMITIVE bool __cxo_cpu_mbarrier_update(std::uint32_t Site, std::uint64_t *Word,
                                             std::uint32_t Arrivals, std::uint32_t Drops,
                                             std::int32_t Bytes) noexcept {
  return fiberCalls().MbarrierUpdate(cpuBlock(), Site, Word, Arrivals, Drops, Bytes);
}

CXO_PRIMITIVE bool __cxo_cpu_mbarrier_wait(std::uint32_t Site, const std::uint64_t *Word,
                                           bool Parity, bool MayBlock) noexcept {
  return fiberCalls().MbarrierWait(cpuBlock(), Site, Word, Parity, MayBlock);
}

CXO_PRIMITIVE void __cxo_cpu_sleep(std::uint32_t) noexcept { fiberCalls().Yield(cpuBlock()); }
