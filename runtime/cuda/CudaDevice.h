// An NVIDIA GPU, used through its primary context, which it shares with other CUDA libraries.
#pragma once

#include "runtime/Backend.h"
#include "runtime/cuda/Driver.h"

#include <memory>
#include <mutex>
#include <optional>
#include <vector>

namespace cxo::rt::cuda {

std::unique_ptr<Device> makeDevice(const Driver &Api, unsigned Ordinal);

/// Where a stream's kernels leave a fault.
struct FaultSlot {
  /// An `abi::StreamState` in device memory.
  Address State = 0;
  /// In mapped host memory, as the host and as the device see it.
  abi::FaultRecord *Record = nullptr;
  Address RecordOnDevice = 0;
};

class CudaDevice final : public Device {
public:
  CudaDevice(const Driver &Api, unsigned Ordinal, int Handle);

  /// Makes the device's context current on this thread while it lives. Every driver call that
  /// involves the device needs one.
  class Scope {
  public:
    explicit Scope(const CudaDevice &Gpu);
    Scope(const Scope &) = delete;
    Scope &operator=(const Scope &) = delete;
    ~Scope();

  private:
    const Driver &Api;
    ContextHandle Displaced = nullptr;
  };

  /// A `Scope` for calls that would otherwise spoil a graph that another library is capturing.
  /// Destructors run at any time, so all that they call needs one.
  class RelaxedScope : Scope {
  public:
    explicit RelaxedScope(const CudaDevice &Gpu);
    ~RelaxedScope();

  private:
    const Driver &Api;
    CaptureMode Mode = CaptureMode::Relaxed;
  };

  /// Throws unless `Status` is success.
  void check(Result Status, const char *Call) {
    if (Status != Result::Success) [[unlikely]]
      raise(Status, Call);
  }
  [[noreturn]] void raise(Result Status, const char *Call);

  void *allocate(std::size_t Size, StreamHandle On);
  void release(void *Memory) noexcept override;
  void *allocateForever(std::size_t Size) override;
  void write(void *To, const void *From, std::size_t Size) override;
  Health health() noexcept override;

  FaultSlot takeSlot();
  void returnSlot(FaultSlot Slot) noexcept;
  /// Empties a record and returns what it held.
  std::optional<abi::FaultRecord> takeRecord(abi::FaultRecord &Record);

  /// Gives every thread at least so much stack from now on.
  void reserveStack(std::size_t Size, const char *Kernel);

  const Driver &Api;

private:
  std::unique_ptr<Stream> makeStream() override;
  std::unique_ptr<Module> makeModule(abi::Image &Image) override;
  std::size_t makeHeap(std::size_t Size, bool Chosen) override;

  template <class Attempt> void *allocateWithRetry(std::size_t Size, Attempt Try);
  void releaseAfterAllStreams(Address Memory);
  error describeLoss(Result Status);

  ContextHandle Context = nullptr;
  /// Null on a GPU that has no pools.
  PoolHandle Pool = nullptr;
  /// `Transfers` never waits for a kernel, and `Releases` waits for many.
  StreamHandle Transfers = nullptr, Releases = nullptr;
  /// Guarded by `StreamsLock`.
  EventHandle Marker = nullptr;

  std::mutex StackLock;

  /// Guards the members below and the host's use of all records. No other lock is taken under it.
  std::mutex FaultLock;
  std::vector<FaultSlot> AllSlots, FreeSlots;
  std::optional<error> Loss;
};

} // namespace cxo::rt::cuda
