// The device heap under the sanitizer. Each block is a region of its own, and the ordinary heap
// only counts it against the limit.
#include "runtime/cpu/sanitizer/Checker.h"

namespace cxo::rt::cpu::sanitizer {

void *Checker::allocate(std::size_t Size) {
  Heap &Limited = Runner->job().DeviceHeap;
  void *Charge = Limited.allocate(Size);
  if (!Charge)
    return nullptr;
  Region *Fresh =
      Memory.allocate(RegionKind::Heap, Size - abi::HeapHeaderBytes, abi::HeapHeaderBytes);
  if (!Fresh) {
    Limited.release(Charge);
    return nullptr;
  }
  Fresh->Charge = Charge;
  if (Image)
    Fresh->AllocatedAt = &siteOf(current().Caller);
  return reinterpret_cast<void *>(Fresh->Begin - abi::HeapHeaderBytes);
}

void Checker::release(void *Start) {
  Heap &Limited = Runner->job().DeviceHeap;
  const std::uintptr_t Begin = numberOf(Start) + abi::HeapHeaderBytes;
  const std::uint32_t Site = Image ? current().Caller : NoSite;
  Region *Owned = Memory.near(Begin);
  if (!Owned && Late)
    return Limited.release(Start);
  if (!Owned || Owned->Kind != RegionKind::Heap || Owned->Begin != Begin)
    return refuse(Site, "the pointer that is freed here is not one that the device heap gave");
  if (Owned->Freed)
    return refuse(Site, "a block of the device heap is freed twice", Owned);
  // Freeing counts as writing, for the threads that may still be using it.
  if (Image && Owned->Accesses)
    checkRaces(Site, *Owned, Begin, Owned->Size, abi::Writes);
  Limited.release(Owned->Charge);
  Owned->FreedAt = Image ? &siteOf(Site) : nullptr;
  Memory.release(*Owned);
}

} // namespace cxo::rt::cpu::sanitizer
