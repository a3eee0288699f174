// The CPU device: the host's own memory and cores.
#pragma once

#include "runtime/Backend.h"
#include "runtime/cpu/Heap.h"
#include "runtime/cpu/Monitor.h"

#include <memory>

namespace cxo::rt::cpu {

class Workers;

/// A process has one.
class CpuDevice final : public Device {
public:
  CpuDevice();

  /// As `Stream::allocate`, or with `Forever` as `allocateForever`.
  void *allocate(std::size_t Size, bool Forever);
  void release(void *Memory) noexcept override;
  void *allocateForever(std::size_t Size) override { return allocate(Size, true); }
  void write(void *To, const void *From, std::size_t Size) override;
  void read(void *To, const void *From, std::size_t Size) override;
  std::shared_ptr<void> allocateHost(std::size_t Size, MemoryKind Kind) override;
  std::shared_ptr<Reservation> reserve(std::size_t Size) override;
  std::size_t freeBytes() override;

  /// Everything but a kernel that writes the device's memory must say so.
  void wrote(const void *To, std::size_t Size);
  /// Runs the kernel to its end, and returns its fault.
  std::optional<ErrorInfo> run(const Launch &Work);

  void afterFork() noexcept override;

  MonitorSlot Slot;

private:
  std::shared_ptr<void> allocateShared(std::size_t Size);
  std::unique_ptr<Stream> makeStream(unsigned Priority) override;
  std::unique_ptr<Module> makeModule(abi::Image &Image) override;
  std::size_t makeHeap(std::size_t Size, bool Chosen) override;

  Workers *Team;
  Heap DeviceHeap;
  std::atomic<std::uint64_t> Launches = 0;
};

} // namespace cxo::rt::cpu
