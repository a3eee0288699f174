// An NVIDIA GPU, used through its primary context, which it shares with other CUDA libraries.
#pragma once

#include "runtime/Backend.h"
#include "runtime/Watcher.h"
#include "runtime/cuda/Builtins.h"
#include "runtime/cuda/Driver.h"
#include "runtime/cuda/FaultSlots.h"
#include "runtime/cuda/Leftovers.h"

#include <array>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

namespace cxo::rt::cuda {

class Specializer;
class VirtualMemory;

std::unique_ptr<Device> makeDevice(const Driver &Api, unsigned Ordinal);

/// One of the driver's streams. A stream, its lanes and their events share it.
struct Queue {
  Queue(CudaDevice &Gpu, StreamHandle Handle, bool Borrowed)
      : Gpu(Gpu), Handle(Handle), Borrowed(Borrowed), Exposed(Borrowed) {}
  ~Queue();

  /// Whether it may have work.
  bool isBusy() const { return Exposed || Completed != Queued; }
  /// Notes that the calls up to that count are done.
  void complete(std::uint64_t Count);
  /// Whether another library is capturing a graph on it. The context must be current.
  bool isCapturing(const Driver &Api) const {
    CaptureStatus Status = CaptureStatus::None;
    return Exposed && (Api.cuStreamIsCapturing(Handle, &Status) == Result::StreamCaptureImplicit ||
                       Status != CaptureStatus::None);
  }

  CudaDevice &Gpu;
  OpaqueStream *const Handle;
  const bool Borrowed;
  /// Whether others have the handle.
  std::atomic<bool> Exposed;
  /// Counts of calls, each raised only after the driver has returned.
  std::atomic<std::uint64_t> Queued = 0, Completed = 0;
  /// `Queued` when releases were last put after it. Guarded by the device's `StreamsLock`.
  std::uint64_t Released = 0;

  /// Keeps kernels and events in the order of their epochs.
  std::mutex Order;
  std::uint64_t Events = 0;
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

  /// For destructors: runs driver calls if the device still works, and hides their failure.
  template <class Calls> void quietly(const Calls &Body) noexcept {
    if (health() != Health::Working)
      return;
    try {
      const RelaxedScope Current(*this);
      Body();
    } catch (const std::exception &) { // NOLINT(bugprone-empty-catch)
    }
  }

  bool has(DeviceAttribute Feature) const;
  ContextHandle context() const { return Context; }
  Health health() noexcept override;
  /// Whether all streams have finished their work. The context must be current.
  bool isIdle();
  /// The same for those that no other library has. Asking one of the others from a thread of cxo's
  /// would spoil a capture that began at that moment.
  bool ownStreamsAreIdle();
  Specializer &specializer() { return *Special; }
  void finish() noexcept override;
  void afterFork() noexcept override;
  void whenReady(std::shared_ptr<Event> Awaited, Completion Then) override;

  void *allocate(std::size_t Size, StreamHandle On);
  void *allocateForever(std::size_t Size) override;
  void *allocateForStreams(std::size_t Size);
  /// Tries once more after freeing all that it can, and then throws with the sizes.
  void allocateWithRetry(std::size_t Size, const std::function<Result()> &Attempt);
  std::shared_ptr<void> allocateHost(std::size_t Size, MemoryKind Kind) override;
  std::shared_ptr<Reservation> reserve(std::size_t Size) override;
  std::size_t freeBytes() override;
  void write(void *To, const void *From, std::size_t Size) override;
  void read(void *To, const void *From, std::size_t Size) override;

  bool canOpenTo(const Device &User) const override;
  bool isOpenTo(const Device &User) const override;
  void openTo(Device &User) override;

  void release(void *Memory) noexcept override;
  void keepUntilIdle(std::shared_ptr<const void> Kept) noexcept override;
  void keepUntil(std::shared_ptr<Event> After, std::shared_ptr<const void> Kept);
  /// For what may be in use for nobody knows how long.
  void keepForever(std::shared_ptr<const void> Kept) noexcept;

  std::shared_ptr<Queue> makeQueue(unsigned Priority);
  Stream *borrowStream(void *Native) override;
  /// The stream that stands in for borrowed ones that have gone.
  Stream &heir();
  /// The slot of all kernels in other libraries' graphs.
  FaultSlot &foreignSlot();

  /// The driver's events are reused. Returning one calls no driver function.
  EventHandle takeEvent(bool Timed);
  void returnEvent(EventHandle Unused, bool Timed) noexcept;

  struct Loading {
    Result Status;
    /// Null unless the driver took the code.
    ModuleHandle Handle;
    /// Why it did not, each line after a line break.
    std::string Log;
  };
  /// Throws only if the GPU is lost or has no room. The context must be current.
  Loading loadModule(const void *Code);

  /// Gives every thread at least so much stack from now on.
  void reserveStack(std::size_t Size, const char *Kernel);

  const Driver &Api;
  const int Handle;
  FaultSlots Slots{*this};
  Builtins Kernels{*this};
  Leftovers Spent{*this};

private:
  std::unique_ptr<Stream> makeStream(unsigned Priority) override;
  std::unique_ptr<Module> makeModule(abi::Image &Image) override;
  std::size_t makeHeap(std::size_t Size, bool Chosen) override;
  error describeLoss(Result Status);

  void reclaim();
  std::shared_ptr<void> allocatePinned(std::size_t Wanted);
  void returnPinned(void *Memory, std::size_t Size) noexcept;
  void releaseAfterAllStreams(Address Memory);
  void retryPostponed();
  /// These two need `StreamsLock` held.
  bool anyIsCapturing() const;
  /// Returns false if a stream has begun capturing.
  [[nodiscard]] bool orderReleases();

  std::shared_ptr<Specializer> Special;
  ContextHandle Context = nullptr;
  /// Null on a GPU that has no pools.
  PoolHandle Pool = nullptr;
  /// `Transfers` never waits for a kernel, and `Releases` waits for many.
  std::shared_ptr<Queue> Transfers, Releases;
  /// These two are guarded by `StreamsLock`.
  EventHandle Marker = nullptr;
  std::vector<std::shared_ptr<const void>> Postponed;

  /// Apart, since what is dropped may wait for the whole GPU.
  Watcher Notifier, Reaper;

  std::mutex StackLock;

  std::mutex LazyLock;
  Stream *Heir = nullptr;
  SlotRef ForeignSlot;

  mutable std::mutex PeersLock;
  std::vector<const CudaDevice *> Peers;
  std::vector<std::weak_ptr<VirtualMemory>> Reservations;

  /// No other lock is taken under it.
  std::mutex SparesLock;
  std::array<std::vector<EventHandle>, 2> SpareEvents;
  std::multimap<std::size_t, void *> SparePinned;
  std::size_t SparePinnedBytes = 0;
  std::vector<std::shared_ptr<const void>> KeptForever;

  std::mutex LossLock;
  std::optional<error> Loss;
  std::atomic<bool> IsLost = false;
};

} // namespace cxo::rt::cuda
