// A stream on a GPU.
#pragma once

#include "runtime/cuda/CudaDevice.h"

#include <atomic>
#include <mutex>

namespace cxo::rt::cuda {

struct EntryPoint;

class CudaStream final : public Stream {
public:
  explicit CudaStream(CudaDevice &Gpu);
  ~CudaStream() override;

  void *allocate(std::size_t Size) override;
  void fillZero(void *To, std::size_t Size) override;
  void upload(void *To, const void *From, std::size_t Size) override;
  void download(void *To, const void *From, std::size_t Size) override;
  void launch(const Launch &Work) override;
  void wait() override;
  std::optional<ErrorInfo> takeFault() override;

  StreamHandle handle() const { return Handle; }
  /// Whether work may have been queued since the stream was last waited for.
  bool isBusy() const { return Completed.load() != Queued.load(); }

private:
  /// Checks a call that queues work.
  void queued(Result Status, const char *Call);
  void submit(const Launch &Work, const EntryPoint &Chosen);
  [[noreturn]] void explainRefusal(const Launch &Work, Result Status);

  CudaDevice &Gpu;
  const Driver &Api;
  StreamHandle Handle = nullptr;
  FaultSlot Slot;
  /// Counts of calls, each raised only after the driver has returned.
  std::atomic<std::uint64_t> Queued = 0, Completed = 0;

  /// Keeps a change of `StreamState::StackBytes` together with the launch that it is for.
  std::mutex StackLock;
  std::size_t StackBytes = 0;
};

} // namespace cxo::rt::cuda
