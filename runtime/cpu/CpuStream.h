// A stream of the CPU device. It does each piece of work before it returns from queuing it, so only
// other threads ever find it busy.
#pragma once

#include "runtime/cpu/CpuDevice.h"

#include <memory>
#include <mutex>

namespace cxo::rt::cpu {

class CpuStream final : public Stream {
public:
  /// Held while a piece of work runs, by a stream and its lanes alike. It is recursive because a
  /// host call or a signal handler may call `exit`, which waits for the stream.
  using Queue = std::recursive_mutex;

  explicit CpuStream(CpuDevice &Cpu, std::shared_ptr<Queue> Turn = std::make_shared<Queue>())
      : Stream(Cpu), Cpu(Cpu), Turn(std::move(Turn)) {}

  void *allocate(std::size_t Size) override { return Cpu.allocate(Size, false); }
  void fill(void *To, std::span<const std::byte> Element, std::size_t Count) override;
  void copy(const Transfer &Work) override;
  void launch(const Launch &Work) override;
  void call(std::shared_ptr<HostCall> Function) override;
  std::shared_ptr<Event> record(bool Timed) override;
  void await(const std::shared_ptr<Event> &Awaited) override;
  void wait() override { const std::scoped_lock Guard(*Turn); }
  std::optional<ErrorInfo> takeFault() override;
  std::unique_ptr<Stream> lane() override { return std::make_unique<CpuStream>(Cpu, Turn); }

  /// In a child: the work that another of the parent's threads was doing here never ends.
  void afterFork() noexcept;

private:
  CpuDevice &Cpu;
  const std::shared_ptr<Queue> Turn;
  std::optional<ErrorInfo> Pending;
};

} // namespace cxo::rt::cpu
