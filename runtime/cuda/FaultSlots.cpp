#include "runtime/cuda/FaultSlots.h"

#include "runtime/Fault.h"
#include "runtime/cuda/CudaDevice.h"

#include <algorithm>
#include <array>
#include <cstring>

namespace cxo::rt::cuda {
namespace {

constexpr std::size_t SlotsPerChunk = 256;

} // namespace

bool FaultSlot::hasFault(unsigned LastEpoch) const {
  return std::atomic_ref(Mapped->Record.Ready).load(std::memory_order_acquire) &&
         (Mapped->Record.Launch >> EpochShift & MaxEpoch) <= LastEpoch;
}

ErrorInfo FaultSlot::describe() const {
  ErrorInfo Info = describeFault(Mapped->Record);
  Info.Id = Mapped->Id;
  return Info;
}

void FaultHistory::add(const Source &Other) {
  if (const auto Same = std::ranges::find(Sources, Other.Slot, &Source::Slot);
      Same != Sources.end())
    Same->LastEpoch = std::max(Same->LastEpoch, Other.LastEpoch);
  else
    Sources.push_back(Other);
}

const FaultHistory::Source *FaultHistory::faulted() const {
  for (const Source &Each : Sources)
    if (Each.Slot->hasFault(Each.LastEpoch))
      return &Each;
  return nullptr;
}

std::optional<ErrorInfo> FaultHistory::fault() const {
  if (const Source *First = faulted())
    return First->Slot->describe();
  return Known ? std::optional(*Known) : std::nullopt;
}

void FaultSlots::grow() {
  const CudaDevice::RelaxedScope Current(Gpu);
  std::array<abi::StreamState, SlotsPerChunk> Fresh = {};
  const Address States = toAddress(Gpu.allocateForStreams(sizeof Fresh));
  void *Host = nullptr;
  constexpr std::size_t HostBytes = SlotsPerChunk * sizeof(MappedFault);
  Gpu.check(Gpu.Api.cuMemHostAlloc(&Host, HostBytes, HostAllocPortable | HostAllocDeviceMap),
            "cuMemHostAlloc");
  auto *Mapped = static_cast<MappedFault *>(std::memset(Host, 0, HostBytes));
  for (std::size_t Index = 0; Index < SlotsPerChunk; ++Index)
    Fresh[Index].Record = &Mapped[Index].Record;
  Gpu.write(toPointer(States), Fresh.data(), sizeof Fresh);

  const std::scoped_lock Guard(Lock);
  Free.reserve(All.size() + SlotsPerChunk);
  for (std::size_t Index = 0; Index < SlotsPerChunk; ++Index) {
    All.push_back({.State = States + Index * sizeof(abi::StreamState), .Mapped = Mapped + Index});
    Free.push_back(&All.back());
  }
}

SlotRef FaultSlots::take() {
  std::unique_lock Guard(Lock);
  while (Free.empty()) {
    Guard.unlock();
    grow();
    Guard.lock();
  }
  FaultSlot *Slot = Free.back();
  Free.pop_back();
  Slot->Mapped->Id = newFaultId();
  Guard.unlock();

  SlotRef Taken(Slot, [this](FaultSlot *Unused) { giveBack(Unused); });
  if (Slot->Raised) {
    constexpr std::uint32_t Clear = 0;
    Gpu.write(toPointer(Slot->State + offsetof(abi::StreamState, Faulted)), &Clear, sizeof Clear);
    Slot->Raised = false;
  }
  return Taken;
}

// Events and host calls drop their slots on any thread, so this must not call the driver.
void FaultSlots::giveBack(FaultSlot *Slot) noexcept {
  if (Gpu.Api.Forked)
    return;
  const std::scoped_lock Guard(Lock);
  Slot->Raised |= std::atomic_ref(Slot->Mapped->Record.Ready).exchange(0) != 0;
  Free.push_back(Slot);
}

std::optional<ErrorInfo> FaultSlots::trapped() {
  const std::scoped_lock Guard(Lock);
  for (const FaultSlot &Slot : All)
    if (Slot.hasFault(MaxEpoch) && (Slot.Mapped->Record.Launch & 1))
      return Slot.describe();
  return std::nullopt;
}

} // namespace cxo::rt::cuda
