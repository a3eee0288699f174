#include "runtime/cuda/CudaStream.h"

#include "runtime/Fault.h"
#include "runtime/HostCall.h"
#include "runtime/cuda/CudaEvent.h"

#include <algorithm>
#include <cstddef>
#include <map>
#include <utility>

namespace cxo::rt::cuda {

/// The driver knows a call by a number, since a lost GPU does not say whether it is still to come.
struct QueuedCall {
  static std::shared_ptr<QueuedCall> make(std::shared_ptr<HostCall> Function, FaultHistory After) {
    auto Made = std::make_shared<QueuedCall>();
    Made->Function = std::move(Function);
    Made->After = std::move(After);
    const std::scoped_lock Guard(table().Lock);
    Made->Number = ++table().Numbers;
    table().Calls[Made->Number] = Made;
    return Made;
  }

  ~QueuedCall() {
    const std::scoped_lock Guard(table().Lock);
    table().Calls.erase(Number);
  }

  static void run(void *Number) {
    std::unique_lock Guard(table().Lock);
    const auto Found = table().Calls.find(toAddress(Number));
    const auto Call = Found != table().Calls.end() ? Found->second.lock() : nullptr;
    Guard.unlock();
    if (Call && !Call->After.hasFault())
      Call->Function->run();
  }

  std::shared_ptr<HostCall> Function;
  FaultHistory After;
  Address Number = 0;

private:
  struct Table {
    std::mutex Lock;
    std::map<Address, std::weak_ptr<QueuedCall>> Calls;
    Address Numbers = 0;
  };
  static Table &table() {
    static auto *Instance = new Table;
    return *Instance;
  }
};

namespace {

/// A stream that runs no kernels takes over its sources' faults when it has so many.
constexpr std::size_t MostSources = 16;
constexpr std::size_t MostRetired = 32;

} // namespace

CudaStream::CudaStream(CudaDevice &Gpu, unsigned Priority)
    : CudaStream(Gpu, Gpu.makeQueue(Priority)) {
  Slot = Gpu.Slots.take();
}

CudaStream::CudaStream(CudaDevice &Gpu, std::shared_ptr<Capture> Graph)
    : Stream(Gpu), Gpu(Gpu), Api(Gpu.Api), Line(Gpu.makeQueue(0)), Graph(std::move(Graph)) {}

CudaStream::CudaStream(CudaDevice &Gpu, std::shared_ptr<Queue> Shared)
    : Stream(Gpu), Gpu(Gpu), Api(Gpu.Api), Line(std::move(Shared)) {}

CudaStream::~CudaStream() {
  if ((!SlotUsed && Retired.empty()) || Line->Completed == Queued)
    return;
  if (LastEvent && ChangesAtLastEvent == Changes && LastEvent->isDone())
    return;
  Retired.push_back(std::move(Slot));
  const auto Slots = std::make_shared<std::vector<SlotRef>>(std::move(Retired));
  try {
    if (Gpu.health() == Device::Health::Working) {
      keepUntilDone(Slots);
      return;
    }
  } catch (const error &Failure) {
    Gpu.reportUncaught(infoOf(Failure));
  }
  Gpu.keepForever(Slots);
}

void CudaStream::close() noexcept {
  if (!Listed || !Line->Borrowed)
    return Stream::close();
  try {
    if (Gpu.health() == Device::Health::Working)
      depart();
  } catch (const error &Failure) {
    Gpu.reportUncaught(infoOf(Failure));
  }
  Gpu.forget(*this);
}

/// The lender may destroy the driver's stream next, so one of the device's stands in for its work.
void CudaStream::depart() {
  const CudaDevice::RelaxedScope Current(Gpu);
  if (capturing())
    return;
  const std::unique_ptr<Stream> Heir = Gpu.heir().lane();
  Heir->await(record(false));
  Gpu.whenReady(Heir->record(false), [&Owner = Owner](const std::optional<ErrorInfo> &Fault) {
    if (Fault)
      Owner.reportUncaught(*Fault);
  });
}

bool CudaStream::isRecording() {
  const CudaDevice::Scope Current(Gpu);
  return capturing();
}

void *CudaStream::native() {
  Line->Exposed = true;
  return Handle;
}

std::unique_ptr<Stream> CudaStream::lane() { return std::make_unique<CudaStream>(Gpu, Line); }

void CudaStream::queued(Result Status, const char *Call) {
  Gpu.check(Status, Call);
  ++Queued;
}

void *CudaStream::allocate(std::size_t Size) {
  const CudaDevice::Scope Current(Gpu);
  // The memory would be the graph's, and exist only while that runs.
  if (capturing())
    fail(error_kind::invalid_argument,
         "cannot make a buffer on a stream that is capturing a graph; make it before");
  void *Memory = Gpu.allocate(Size, Handle);
  ++Queued;
  return Memory;
}

//===--- Faults ---===//

CudaStream::Ticket CudaStream::admitKernel(bool Faultless, std::size_t StackBytes) {
  constexpr Address Field = offsetof(abi::StreamState, StackBytes);
  if (capturing()) [[unlikely]] {
    // Nobody would look for a fault after another library's replay, so there it stops the GPU.
    FaultSlot &Fixed = Graph ? *Graph->Slot : Gpu.foreignSlot();
    const auto Value = static_cast<std::uint32_t>(StackBytes);
    if (StackBytes)
      Gpu.write(toPointer(Fixed.State + Field), &Value, sizeof Value);
    if (Graph && (!Faultless || StackBytes))
      Graph->CanFault = true;
    return {Fixed.State, Graph ? 0U : 1U};
  }

  const std::uint64_t Clean = isClean() ? abi::NoFaultBefore : 0;
  // The stream stays clean, so those that wait for it have no fault to take over.
  if (Clean && Faultless && !StackBytes)
    return {0, Clean};
  absorb();
  if (StackBytes && StackBytes != Slot->StackBytes) {
    queued(Api.cuMemsetD32Async(Slot->State + Field, StackBytes, 1, Handle), "cuMemsetD32Async");
    Slot->StackBytes = StackBytes;
  }
  return {Slot->State, std::uint64_t{Epoch} << EpochShift | Clean};
}

bool CudaStream::isClean() {
  if (LastEvent && ChangesAtLastEvent == Changes && LastEvent->isDone())
    forgetHarmless();
  return !SlotUsed && Inherited.Sources.empty() && !Inherited.Known;
}

void CudaStream::forgetHarmless() {
  Retired.clear();
  if (SlotUsed && !Slot->hasFault(MaxEpoch))
    EpochUsed = SlotUsed = false;
  std::erase_if(Inherited.Sources, [](const FaultHistory::Source &Each) {
    return !Each.Slot->hasFault(Each.LastEpoch);
  });
}

void CudaStream::absorb() {
  if (!Slot) [[unlikely]]
    Slot = Gpu.Slots.take();
  EpochUsed = SlotUsed = true;
  ++Changes;

  while (!Inherited.Sources.empty()) [[unlikely]] {
    Gpu.Kernels.passFault(Handle, Inherited.Sources.front(), *Slot, Epoch, false);
    ++Queued;
    Retired.push_back(std::move(Inherited.Sources.front().Slot));
    Inherited.Sources.erase(Inherited.Sources.begin());
  }
  if (Inherited.Known && !Slot->Raised) [[unlikely]] {
    queued(Api.cuMemsetD32Async(Slot->State + offsetof(abi::StreamState, Faulted), 1, 1, Handle),
           "cuMemsetD32Async");
    Slot->Raised = true;
  }
}

void CudaStream::dropSlot() {
  Retired.push_back(std::move(Slot));
  Epoch = 0;
  EpochUsed = SlotUsed = false;
  ++Changes;
}

FaultHistory CudaStream::endEpoch() {
  FaultHistory Before;
  if (std::exchange(EpochUsed, false))
    ++Epoch;
  if (SlotUsed)
    Before.add({Slot, Epoch - 1});
  for (const FaultHistory::Source &Each : Inherited.Sources)
    Before.add(Each);
  Before.Known = Inherited.Known;

  if (Epoch > MaxEpoch) {
    Inherited.add({Slot, MaxEpoch});
    dropSlot();
  }
  return Before;
}

std::optional<ErrorInfo> CudaStream::takeFault() {
  const std::scoped_lock Guard(Order);
  const bool InSlot = SlotUsed && Slot->hasFault(MaxEpoch);
  std::optional<ErrorInfo> Fault = InSlot ? Slot->describe() : Inherited.fault();
  if (!Fault)
    return std::nullopt;
  if (InSlot || (Slot && Slot->Raised))
    dropSlot();
  Inherited.Known.reset();
  std::erase_if(Inherited.Sources, [](const FaultHistory::Source &Each) {
    return Each.Slot->hasFault(Each.LastEpoch);
  });
  return Fault;
}

void CudaStream::launchGraph(GraphExecHandle Replayed, const Capture &Shared) {
  const CudaDevice::Scope Current(Gpu);
  const std::scoped_lock Guard(Order);
  if (capturing())
    fail(error_kind::invalid_argument, "cannot replay a graph on a stream that is capturing one");
  if (Inherited.Known)
    return;
  const bool Clean = isClean();
  if (Clean && !Shared.CanFault)
    return queued(Api.cuGraphLaunch(Replayed, Handle), "cuGraphLaunch");
  absorb();
  if (!Clean)
    Gpu.Kernels.passFault(Handle, {Slot, MaxEpoch}, *Shared.Slot, 0, false);
  const Result Status = Api.cuGraphLaunch(Replayed, Handle);
  Gpu.Kernels.passFault(Handle, {Shared.Slot, MaxEpoch}, *Slot, Epoch, true);
  ++Queued;
  Gpu.check(Status, "cuGraphLaunch");
}

//===--- Events and waits ---===//

std::shared_ptr<CudaEvent> CudaStream::mark(bool Timed, bool Captured) {
  auto Made = std::make_shared<CudaEvent>(Gpu, Line, Timed, Captured);
  if (Captured)
    return Made;
  Made->History = endEpoch();
  LastEvent = Made;
  ChangesAtLastEvent = Changes;
  return Made;
}

std::shared_ptr<Event> CudaStream::record(bool Timed) {
  const CudaDevice::Scope Current(Gpu);
  shedSlots();
  const std::scoped_lock Guard(Order);
  const bool HadSlot = Slot != nullptr;
  std::shared_ptr<Event> Made = mark(Timed, capturing());
  // The epochs have run out. The next kernel may be one that is being timed.
  if (HadSlot && !Slot)
    absorb();
  return Made;
}

void CudaStream::await(const std::shared_ptr<Event> &Awaited) {
  const CudaDevice::Scope Current(Gpu);
  shedSlots();
  const std::scoped_lock Guard(Order);
  if (!Awaited->Owner.Info.IsGpu) {
    if (std::optional<ErrorInfo> Fault = Awaited->fault(); Fault && !Inherited.Known)
      Inherited.Known = std::make_shared<const ErrorInfo>(std::move(*Fault));
    ++Changes;
    return;
  }

  const auto &Other = static_cast<const CudaEvent &>(*Awaited);
  // The wait draws this stream into another library's capture.
  if (Other.Captured && !Graph)
    Line->Exposed = true;
  const bool Done = Other.isDone();
  if (!Done)
    queued(Api.cuStreamWaitEvent(Handle, Other.handle(), 0), "cuStreamWaitEvent");
  for (const FaultHistory::Source &Each : Other.History.Sources)
    if (Each.Slot != Slot && (!Done || Each.Slot->hasFault(Each.LastEpoch)))
      Inherited.add(Each);
  if (!Inherited.Known)
    Inherited.Known = Other.History.Known;
  ++Changes;
  if (Inherited.Sources.size() > MostSources && !capturing())
    absorb();
}

void CudaStream::wait() {
  const CudaDevice::RelaxedScope Current(Gpu);
  if (capturing())
    fail(error_kind::invalid_argument, "cannot wait for a stream that is capturing a graph");
  std::unique_lock Guard(Order);
  const std::uint64_t Awaited = Queued, Before = Changes;
  Guard.unlock();
  Gpu.check(Api.cuStreamSynchronize(Handle), "cuStreamSynchronize");
  Line->complete(Awaited);

  Guard.lock();
  if (Changes != Before)
    return;
  LastEvent.reset();
  forgetHarmless();
}

void CudaStream::call(std::shared_ptr<HostCall> Function) {
  const CudaDevice::Scope Current(Gpu);
  std::unique_lock Guard(Order);
  const bool Captured = capturing();
  FaultHistory After = Captured ? FaultHistory() : endEpoch();
  if (Graph)
    After.add({Graph->Slot, MaxEpoch});
  const auto Call = QueuedCall::make(std::move(Function), std::move(After));
  if (Graph)
    Graph->Calls.push_back(Call);
  const Result Status = Api.cuLaunchHostFunc(Handle, QueuedCall::run, toPointer(Call->Number));
  ++Queued;
  ++Changes;
  // The closure's destructor may use this stream.
  Guard.unlock();
  Gpu.check(Status, "cuLaunchHostFunc");
  if (!Captured)
    keepUntilDone(Call);
  else if (!Graph)
    Gpu.keepForever(Call);
}

void CudaStream::keepUntilDone(std::shared_ptr<const void> Kept) {
  std::shared_ptr<Event> After;
  {
    const std::scoped_lock Guard(Order);
    if (LastEvent && ChangesAtLastEvent == Changes) {
      After = LastEvent;
    } else {
      const CudaDevice::RelaxedScope Current(Gpu);
      if (!capturing())
        After = std::make_shared<CudaEvent>(Gpu, Line, false, false);
    }
  }
  if (After)
    Gpu.keepUntil(std::move(After), std::move(Kept));
  else
    Gpu.keepForever(std::move(Kept));
}

void CudaStream::shedSlots() {
  std::unique_lock Guard(Order);
  if (Retired.size() < MostRetired)
    return;
  auto Slots = std::make_shared<std::vector<SlotRef>>(std::exchange(Retired, {}));
  Guard.unlock();
  keepUntilDone(std::move(Slots));
}

} // namespace cxo::rt::cuda
