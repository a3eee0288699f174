// How the sanitizer takes over the CPU device's memory and launches. A program that is not built
// for it has no monitor, and none of the sanitizer's code.
#pragma once

#include "runtime/cpu/Job.h"

#include <atomic>
#include <cstddef>

namespace cxo::rt::cpu {

/// Lives as long as the process. Safe to call from any thread.
class Monitor {
public:
  virtual ~Monitor() = default;

  /// As `Stream::allocate`, or with `Forever` as `Device::allocateForever`. Null if there is no
  /// room.
  virtual void *allocate(std::size_t Size, bool Forever) = 0;
  /// False if the memory is from before the monitor.
  virtual bool release(void *Memory) noexcept = 0;
  virtual void hostWrote(const void *To, std::size_t Size) = 0;
  virtual void run(Job &Shared) = 0;
};

struct MonitorSlot {
  std::atomic<Monitor *> Installed = nullptr;
  /// Whether the device may have memory already, as when a library is loaded late.
  std::atomic<bool> DeviceUsed = false;
};

} // namespace cxo::rt::cpu
