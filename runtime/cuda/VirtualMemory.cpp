#include "runtime/cuda/VirtualMemory.h"

#include <utility>

namespace cxo::rt::cuda {
namespace {

constexpr int MinimumGranularity = 0;

} // namespace

VirtualMemory::VirtualMemory(CudaDevice &Gpu, std::size_t Size)
    : Gpu(Gpu), Api(Gpu.Api), Wanted{.LocationId = Gpu.Handle}, Users{{.LocationId = Gpu.Handle}} {
  if (!Gpu.has(DeviceAttribute::VirtualMemorySupported))
    fail(error_kind::unsupported, Gpu.Info.Name, " has no virtual memory management, which a ",
         "cxo::growable_buffer needs");
  const CudaDevice::RelaxedScope Current(Gpu);
  Gpu.check(Api.cuMemGetAllocationGranularity(&Unit, &Wanted, MinimumGranularity),
            "cuMemGetAllocationGranularity");
  Reserved = roundUp(Size);
  const Result Status = Api.cuMemAddressReserve(&Start, Reserved, 0, 0, 0);
  if (Status == Result::OutOfMemory || Status == Result::InvalidValue)
    fail(error_kind::out_of_memory, "out of memory on ", Gpu.Info.Id, ": no addresses for ",
         Bytes{Size});
  Gpu.check(Status, "cuMemAddressReserve");
}

VirtualMemory::~VirtualMemory() {
  auto Free = [&Api = Api, Start = Start, Reserved = Reserved, Pieces = std::move(Pieces)] {
    Address Next = Start;
    for (const std::size_t Size : Pieces) {
      Api.cuMemUnmap(Next, Size);
      Next += Size;
    }
    Api.cuMemAddressFree(Start, Reserved);
  };
  Gpu.Spent.add({Mapped, std::move(Free)});
}

// Only the buffer's owner calls this, so `Mapped` does not change while the lock is released.
void VirtualMemory::commit(std::size_t Size) {
  if (Size <= Mapped)
    return;
  const CudaDevice::RelaxedScope Current(Gpu);
  const std::size_t Added = roundUp(Size) - Mapped;
  PhysicalHandle Memory = 0;
  Gpu.allocateWithRetry(Added, [&] { return Api.cuMemCreate(&Memory, Added, &Wanted, 0); });

  const std::scoped_lock Guard(Lock);
  const Result Status = Api.cuMemMap(Start + Mapped, Added, 0, Memory, 0);
  // From here on the mapping alone holds the memory.
  Api.cuMemRelease(Memory);
  Gpu.check(Status, "cuMemMap");
  if (const Result Opened = Api.cuMemSetAccess(Start + Mapped, Added, Users.data(), Users.size());
      Opened != Result::Success) {
    Api.cuMemUnmap(Start + Mapped, Added);
    Gpu.raise(Opened, "cuMemSetAccess");
  }
  Pieces.push_back(Added);
  Mapped += Added;
}

void VirtualMemory::openTo(const CudaDevice &Peer) {
  const std::scoped_lock Guard(Lock);
  const AccessDescription Access = {.LocationId = Peer.Handle};
  if (Mapped)
    Gpu.check(Api.cuMemSetAccess(Start, Mapped, &Access, 1), "cuMemSetAccess");
  Users.push_back(Access);
}

} // namespace cxo::rt::cuda
