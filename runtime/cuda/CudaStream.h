// A stream on a GPU: one of the driver's, and the faults of the work that this object put there.
// FaultSlots.h says how faults travel.
#pragma once

#include "runtime/cuda/CudaDevice.h"

#include <atomic>
#include <mutex>

namespace cxo::rt::cuda {

class CudaEvent;
struct EntryPoint;
struct QueuedCall;

/// What the streams that capture one graph share. It must live until the last replay is done.
struct Capture {
  explicit Capture(CudaDevice &Gpu) : Slot(Gpu.Slots.take()) {}

  const SlotRef Slot;
  std::vector<std::shared_ptr<QueuedCall>> Calls;
  /// Whether any of the graph's kernels can.
  std::atomic<bool> CanFault = false;
};

class CudaStream final : public Stream {
public:
  CudaStream(CudaDevice &Gpu, unsigned Priority);
  /// One that is only for capturing a graph.
  CudaStream(CudaDevice &Gpu, std::shared_ptr<Capture> Graph);
  /// A lane, or with a queue that is `Borrowed`, the stream of another library.
  CudaStream(CudaDevice &Gpu, std::shared_ptr<Queue> Shared);
  ~CudaStream() override;

  void *allocate(std::size_t Size) override;
  void fill(void *To, std::span<const std::byte> Element, std::size_t Count) override;
  void copy(const Transfer &Work) override;
  void prefetch(const void *Managed, std::size_t Size, bool ToHost) override;
  void launch(const Launch &Work) override;
  void call(std::shared_ptr<HostCall> Function) override;
  std::shared_ptr<Event> record(bool Timed) override;
  void await(const std::shared_ptr<Event> &Awaited) override;
  void wait() override;
  std::optional<ErrorInfo> takeFault() override;
  bool isRecording() override;
  void *native() override;
  std::unique_ptr<Stream> lane() override;
  void close() noexcept override;

  /// Replays a graph, unless the stream has faulted. The graph's fault becomes the stream's.
  void launchGraph(GraphExecHandle Replayed, const Capture &Shared);

  StreamHandle handle() const { return Handle; }
  Queue &queue() const { return *Line; }
  /// Whether work goes into a graph, cxo's or another library's. The context must be current.
  bool capturing() const { return Graph || Line->isCapturing(Api); }

private:
  /// What the hidden parameters of a kernel are made from.
  struct Ticket {
    /// Null for a kernel that neither reads nor writes it.
    Address State;
    /// To be merged into the tag.
    std::uint64_t TagBits;
  };

  /// Checks a call that queues work.
  void queued(Result Status, const char *Call);
  /// Launches a specialised form, or a timed one. Returns false if `Usual` is yet to be launched.
  void launchTiles(const Launch &Work);
  bool launchSpecial(const Launch &Work, const EntryPoint &Usual);
  Result submit(const Launch &Work, const EntryPoint &Chosen, Ticket Admitted);
  [[noreturn]] void explainRefusal(const Launch &Work, Result Status);
  void copyRow(const Transfer &Whole, std::size_t Row);
  void fillByDoubling(void *To, std::span<const std::byte> Pattern, std::size_t Size);

  // These need `Order` held and the context current.

  /// Prepares for a kernel that is queued before `Order` is released. `StackBytes`, unless it is 0,
  /// is what the kernel is to find in its `StreamState`.
  Ticket admitKernel(bool Faultless, std::size_t StackBytes = 0);
  /// Whether it is certain that no fault comes before this point.
  bool isClean();
  /// Once all the work that could fault is known to be done: forgets what did not.
  void forgetHarmless();
  /// Makes the slot hold all faults that the stream comes after.
  void absorb();
  /// The faults that come before this point, and none after it.
  FaultHistory endEpoch();
  std::shared_ptr<CudaEvent> mark(bool Timed, bool Captured);
  void dropSlot();

  /// Drops the pointer once the work queued so far is done. `Order` must not be held.
  void keepUntilDone(std::shared_ptr<const void> Kept);
  /// The same for `Retired`, if that has grown.
  void shedSlots();
  void depart();

  CudaDevice &Gpu;
  const Driver &Api;
  const std::shared_ptr<Queue> Line;
  OpaqueStream *const Handle = Line->Handle;
  std::atomic<std::uint64_t> &Queued = Line->Queued;
  const std::shared_ptr<Capture> Graph;

  /// Guards the members below.
  std::mutex &Order = Line->Order;
  /// Null until a kernel needs one.
  SlotRef Slot;
  unsigned Epoch = 0;
  /// Whether the slot may get a fault of this epoch, and whether of any.
  bool EpochUsed = false, SlotUsed = false;
  /// What the stream has waited for since its last kernel.
  FaultHistory Inherited;
  /// Slots that only queued work still needs.
  std::vector<SlotRef> Retired;
  /// Counts the changes to all of those.
  std::uint64_t Changes = 0;
  /// The last event, and `Changes` then.
  std::shared_ptr<CudaEvent> LastEvent;
  std::uint64_t ChangesAtLastEvent = 0;
};

} // namespace cxo::rt::cuda
