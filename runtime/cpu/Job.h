// One launch on the CPU device, as the operating-system threads that run it share it.
#pragma once

#include "runtime/Backend.h"
#include "runtime/cpu/Heap.h"
#include "runtime/cpu/Standstill.h"

#include <atomic>
#include <cstdint>

namespace cxo::rt::cpu {

struct Job {
  const Launch &Work;
  Heap &DeviceHeap;
  /// What the kernel may use, and what a fiber needs to give it that.
  std::uint32_t StackBytes;
  std::size_t FiberBytes;
  /// The blocks that run together on one scheduler: one block, a cluster, or the whole grid.
  dim3 GroupDim;
  std::uint64_t Groups;
  /// How many schedulers may be at work on it.
  unsigned Schedulers;
  std::uint64_t Id;

  /// Groups start in order, so a block may spin on an earlier one, as it may on a GPU.
  std::atomic<std::uint64_t> NextGroup = 0;
  /// Set by the first failure, whose scheduler then fills `Failure`.
  std::atomic<bool> Stopped = false;
  std::optional<ErrorInfo> Failure = std::nullopt;
  Standstill Stuck = {};

  void stop(ErrorInfo Why) {
    if (!Stopped.exchange(true))
      Failure = std::move(Why);
  }
};

} // namespace cxo::rt::cpu
