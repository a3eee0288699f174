// Where kernels leave faults, and how a fault follows events from stream to stream.
//
// A stream's kernels share a slot. The first that faults fills the slot's record, and later ones
// see its flag and do nothing. A slot is never cleared while anything refers to it: once the fault
// has been thrown, the stream takes a new one.
//
// Recording an event ends an epoch, and each launch has its epoch in its tag. An event is thus
// known by a slot and an epoch, at no cost on the GPU, and a later fault in that slot is not the
// event's. A stream that waits for the event only notes the pair. Before its own next kernel it
// runs a small one that takes the fault over.
//
// A stream is clean while nothing that it comes after can have faulted. A kernel that is launched
// then is told not to read the flag, and one that cannot fault itself needs no slot at all.
#pragma once

#include "runtime/Abi.h"
#include "runtime/Error.h"
#include "runtime/cuda/Driver.h"

#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

namespace cxo::rt::cuda {

class CudaDevice;

/// In host memory that all GPUs reach at the same address.
struct MappedFault {
  abi::FaultRecord Record;
  /// Becomes `ErrorInfo::Id`, and travels with the record.
  std::uint64_t Id;
};

struct FaultSlot {
  /// Whether a kernel of that epoch or an earlier one has faulted.
  bool hasFault(unsigned LastEpoch) const;
  ErrorInfo describe() const;

  /// An `abi::StreamState` in device memory.
  Address State = 0;
  MappedFault *Mapped = nullptr;
  /// What `StreamState::StackBytes` holds, after the queued work.
  std::size_t StackBytes = 0;
  /// Whether `StreamState::Faulted` may be set though the record is empty.
  bool Raised = false;
};

/// Whoever queues work that uses a slot must hold it until that work is done.
using SlotRef = std::shared_ptr<FaultSlot>;

/// The faults that some work comes after.
struct FaultHistory {
  struct Source {
    SlotRef Slot;
    unsigned LastEpoch;
  };

  void add(const Source &Other);
  /// Exact once the work before is done.
  const Source *faulted() const;
  bool hasFault() const { return Known || faulted(); }
  std::optional<ErrorInfo> fault() const;

  std::vector<Source> Sources;
  /// One that is in no slot, since it happened on the CPU device.
  std::shared_ptr<const ErrorInfo> Known;
};

/// The slots of one GPU. They come many at a time and are reused, because the driver's calls for
/// them wait for the GPU.
class FaultSlots {
public:
  explicit FaultSlots(CudaDevice &Gpu) : Gpu(Gpu) {}

  SlotRef take();
  /// The fault of a kernel that stopped the GPU, if there is one.
  std::optional<ErrorInfo> trapped();

private:
  void grow();
  void giveBack(FaultSlot *Slot) noexcept;

  CudaDevice &Gpu;
  /// No other lock is taken under it.
  std::mutex Lock;
  std::deque<FaultSlot> All;
  std::vector<FaultSlot *> Free;
};

} // namespace cxo::rt::cuda
