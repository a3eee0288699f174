// A GPU's memory: making it, and releasing it once no work can use it.
#include "runtime/cuda/CudaDevice.h"
#include "runtime/cuda/CudaEvent.h"
#include "runtime/cuda/CudaStream.h"
#include "runtime/cuda/VirtualMemory.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace cxo::rt::cuda {
namespace {

/// Pinning takes about a millisecond, and unpinning waits for the GPU, so blocks are reused.
constexpr std::size_t SmallestPinned = 4096, LargestCachedPinned = std::size_t{64} << 20,
                      MostCachedPinned = std::size_t{256} << 20;

std::size_t pinnedSize(std::size_t Size) {
  return Size > LargestCachedPinned ? Size : std::bit_ceil(std::max(Size, SmallestPinned));
}

Queue &queueOf(const std::shared_ptr<Stream> &Live) {
  return static_cast<CudaStream &>(*Live).queue();
}

} // namespace

//===--- Making ---===//

void CudaDevice::reclaim() {
  // Buffers that are gone may still hold memory, behind queued work or in the pool.
  for (const auto &Live : liveStreams())
    if (!queueOf(Live).isCapturing(Api))
      Live->wait();
  retryPostponed();
  check(Api.cuStreamSynchronize(Releases->Handle), "cuStreamSynchronize");
  // What that drops may be released in turn.
  Reaper.flush();
  Spent.flush();
  check(Api.cuStreamSynchronize(Releases->Handle), "cuStreamSynchronize");
  if (Pool)
    check(Api.cuMemPoolTrimTo(Pool, 0), "cuMemPoolTrimTo");
}

void CudaDevice::allocateWithRetry(std::size_t Size, const std::function<Result()> &Attempt) {
  const RelaxedScope Current(*this);
  Result Status = Attempt();
  if (Status == Result::OutOfMemory) {
    reclaim();
    Status = Attempt();
  }
  if (Status == Result::OutOfMemory) {
    // A failed attempt may leave the pool holding all that it could get.
    if (Pool)
      check(Api.cuMemPoolTrimTo(Pool, 0), "cuMemPoolTrimTo");
    std::size_t Free = 0, Total = 0;
    check(Api.cuMemGetInfo(&Free, &Total), "cuMemGetInfo");
    fail(error_kind::out_of_memory, "out of memory on ", Info.Id, ": no room for ", Bytes{Size},
         ", with ", Bytes{Free}, " free of ", Bytes{Total});
  }
  check(Status, "an allocation");
}

void *CudaDevice::allocate(std::size_t Size, StreamHandle On) {
  Address Memory = 0;
  auto Attempt = [&] {
    return Pool ? Api.cuMemAllocFromPoolAsync(&Memory, Size, Pool, On)
                : Api.cuMemAlloc(&Memory, Size);
  };
  allocateWithRetry(Size, std::ref(Attempt));
  return toPointer(Memory);
}

// Streams call this under their lock, so it must not wait for them as `reclaim` does.
void *CudaDevice::allocateForStreams(std::size_t Size) {
  Address Memory = 0;
  Result Status = Api.cuMemAlloc(&Memory, Size);
  if (Status == Result::OutOfMemory) {
    Spent.flush();
    check(Api.cuStreamSynchronize(Releases->Handle), "cuStreamSynchronize");
    if (Pool)
      check(Api.cuMemPoolTrimTo(Pool, 0), "cuMemPoolTrimTo");
    Status = Api.cuMemAlloc(&Memory, Size);
  }
  check(Status, "cuMemAlloc");
  return toPointer(Memory);
}

void *CudaDevice::allocateForever(std::size_t Size) {
  Address Memory = 0;
  allocateWithRetry(Size, [&] { return Api.cuMemAlloc(&Memory, Size); });
  return toPointer(Memory);
}

std::shared_ptr<void> CudaDevice::allocateHost(std::size_t Size, MemoryKind Kind) {
  if (Kind == MemoryKind::Pinned)
    return allocatePinned(Size);
  if (!has(DeviceAttribute::ManagedMemory))
    fail(error_kind::unsupported, Info.Name, " has no managed memory");
  Address Memory = 0;
  allocateWithRetry(Size, [&] { return Api.cuMemAllocManaged(&Memory, Size, AttachGlobal); });
  return {toPointer(Memory), [this, Size, Memory](void *) {
            Spent.add({Size, [this, Memory] { Api.cuMemFree(Memory); }});
          }};
}

std::shared_ptr<void> CudaDevice::allocatePinned(std::size_t Wanted) {
  const RelaxedScope Current(*this);
  const std::size_t Size = pinnedSize(Wanted);
  auto Lend = [this](void *Memory, std::size_t Whole) -> std::shared_ptr<void> {
    return {Memory, [this, Whole](void *Unused) { returnPinned(Unused, Whole); }};
  };
  {
    std::unique_lock Guard(SparesLock);
    if (const auto Spare = SparePinned.extract(Size)) {
      SparePinnedBytes -= Size;
      Guard.unlock();
      return Lend(Spare.mapped(), Size);
    }
  }
  if (const std::optional<Leftovers::Item> Spare = Spent.takePinned(Size))
    return Lend(Spare->Pinned, Spare->Size);

  void *Memory = nullptr;
  auto Attempt = [&] {
    return Api.cuMemHostAlloc(&Memory, Size, HostAllocPortable | HostAllocDeviceMap);
  };
  Result Status = Attempt();
  if (Status == Result::OutOfMemory) {
    reclaim();
    std::unique_lock Guard(SparesLock);
    const auto Spares = std::exchange(SparePinned, {});
    SparePinnedBytes = 0;
    Guard.unlock();
    for (const auto &[Ignored, Spare] : Spares)
      Api.cuMemFreeHost(Spare);
    Status = Attempt();
  }
  if (Status == Result::OutOfMemory)
    fail(error_kind::out_of_memory, "out of memory on the host: cannot pin ", Bytes{Wanted},
         " for ", Info.Id);
  check(Status, "cuMemHostAlloc");
  return Lend(Memory, Size);
}

void CudaDevice::returnPinned(void *Memory, std::size_t Size) noexcept {
  quietly([&] {
    std::unique_lock Guard(SparesLock);
    if (Size <= LargestCachedPinned && SparePinnedBytes + Size <= MostCachedPinned) {
      SparePinned.emplace(Size, Memory);
      SparePinnedBytes += Size;
      return;
    }
    Guard.unlock();
    Spent.add({Size, [this, Memory] { Api.cuMemFreeHost(Memory); }, Memory});
  });
}

std::shared_ptr<Reservation> CudaDevice::reserve(std::size_t Size) {
  auto Made = std::make_shared<VirtualMemory>(*this, Size);
  const std::scoped_lock Guard(PeersLock);
  for (const CudaDevice *Peer : Peers)
    Made->openTo(*Peer);
  std::erase_if(Reservations, [](const auto &Each) { return Each.expired(); });
  Reservations.push_back(Made);
  return Made;
}

std::size_t CudaDevice::freeBytes() {
  const RelaxedScope Current(*this);
  std::size_t Free = 0, Total = 0;
  check(Api.cuMemGetInfo(&Free, &Total), "cuMemGetInfo");
  std::uint64_t Held = 0, Used = 0;
  if (Pool) {
    check(Api.cuMemPoolGetAttribute(Pool, PoolAttribute::ReservedCurrent, &Held),
          "cuMemPoolGetAttribute");
    check(Api.cuMemPoolGetAttribute(Pool, PoolAttribute::UsedCurrent, &Used),
          "cuMemPoolGetAttribute");
  }
  return Free + Held - std::min(Used, Held);
}

//===--- Other GPUs ---===//

bool CudaDevice::canOpenTo(const Device &User) const {
  if (&User == this || !User.Info.IsGpu)
    return &User == this;
  int Can = 0;
  Api.check(Api.cuDeviceCanAccessPeer(&Can, static_cast<const CudaDevice &>(User).Handle, Handle),
            "cuDeviceCanAccessPeer");
  return Can;
}

bool CudaDevice::isOpenTo(const Device &User) const {
  const std::scoped_lock Guard(PeersLock);
  return std::ranges::count(Peers, &User) != 0;
}

void CudaDevice::openTo(Device &User) {
  auto &Peer = static_cast<CudaDevice &>(User);
  const RelaxedScope Current(Peer);
  const std::scoped_lock Guard(PeersLock);
  if (std::ranges::count(Peers, &Peer) != 0)
    return;
  SharesMemory = true;
  // Each kind of memory has its own call.
  if (const Result Status = Api.cuCtxEnablePeerAccess(Context, 0);
      Status != Result::PeerAccessAlreadyEnabled)
    Peer.check(Status, "cuCtxEnablePeerAccess");
  const AccessDescription Access = {.LocationId = Peer.Handle};
  if (Pool)
    check(Api.cuMemPoolSetAccess(Pool, &Access, 1), "cuMemPoolSetAccess");
  for (const auto &Each : Reservations)
    if (const auto Live = Each.lock())
      Live->openTo(Peer);
  Peers.push_back(&Peer);
}

//===--- Releasing ---===//
//
// Slices and pointers hide which streams used some memory, so it waits for all that have work. If a
// call fails the memory is kept, which is safe. A lost device fails the next call too, and so is
// reported to someone who can catch it.

bool CudaDevice::anyIsCapturing() const {
  return std::ranges::any_of(Streams,
                             [&](const auto &Live) { return queueOf(Live).isCapturing(Api); });
}

bool CudaDevice::isIdle() {
  const std::scoped_lock Guard(StreamsLock);
  return !anyIsCapturing() && std::ranges::all_of(Streams, [&](const auto &Live) {
    const Queue &Each = queueOf(Live);
    return !Each.isBusy() || Api.cuStreamQuery(Each.Handle) == Result::Success;
  });
}

bool CudaDevice::ownStreamsAreIdle() {
  const std::scoped_lock Guard(StreamsLock);
  return std::ranges::all_of(Streams, [&](const auto &Live) {
    const Queue &Each = queueOf(Live);
    return !Each.isBusy() || Each.Exposed || Api.cuStreamQuery(Each.Handle) != Result::NotReady;
  });
}

bool CudaDevice::orderReleases() {
  for (const auto &Live : Streams) {
    Queue &Each = queueOf(Live);
    const std::uint64_t Queued = Each.Queued;
    if (!Each.isBusy() || (Queued == Each.Released && !Each.Exposed))
      continue;
    // A wait is for the event as it was last recorded, so one event serves for all.
    Api.check(Api.cuEventRecord(Marker, Each.Handle), "cuEventRecord");
    // Another thread may have begun one since the caller asked. Only the wait would spoil it.
    if (Each.isCapturing(Api))
      return false;
    Api.check(Api.cuStreamWaitEvent(Releases->Handle, Marker, 0), "cuStreamWaitEvent");
    Each.Released = Queued;
  }
  return true;
}

void CudaDevice::release(void *Memory) noexcept {
  quietly([&] {
    retryPostponed();
    releaseAfterAllStreams(toAddress(Memory));
  });
}

void CudaDevice::releaseAfterAllStreams(Address Memory) {
  std::unique_lock Guard(StreamsLock);
  // With one busy stream, the usual case, that stream can reuse the memory at once. One that others
  // have may begin a capture at any moment.
  Queue *Only = nullptr;
  unsigned Busy = 0;
  for (const auto &Live : Streams) {
    if (queueOf(Live).isBusy()) {
      Only = &queueOf(Live);
      ++Busy;
    }
  }
  if (Pool && Busy == 1 && !Only->Exposed) {
    Api.check(Api.cuMemFreeAsync(Memory, Only->Handle), "cuMemFreeAsync");
    return;
  }

  if (anyIsCapturing() || !orderReleases()) {
    Postponed.emplace_back(toPointer(Memory), [this](void *Unused) { release(Unused); });
    return;
  }
  Guard.unlock();
  if (Pool) {
    Api.check(Api.cuMemFreeAsync(Memory, Releases->Handle), "cuMemFreeAsync");
  } else {
    Api.check(Api.cuStreamSynchronize(Releases->Handle), "cuStreamSynchronize");
    Api.check(Api.cuMemFree(Memory), "cuMemFree");
  }
}

void CudaDevice::keepUntilIdle(std::shared_ptr<const void> Kept) noexcept {
  if (health() != Health::Working)
    return;
  try {
    const RelaxedScope Current(*this);
    retryPostponed();
    std::unique_lock Guard(StreamsLock);
    if (std::ranges::none_of(Streams, [](const auto &Live) { return queueOf(Live).isBusy(); }))
      return;
    if (anyIsCapturing() || !orderReleases()) {
      Postponed.push_back(std::move(Kept));
      return;
    }
    auto After = std::make_shared<CudaEvent>(*this, Releases, false, false);
    Guard.unlock();
    keepUntil(std::move(After), Kept);
  } catch (const std::exception &) {
    keepForever(std::move(Kept));
  }
}

void CudaDevice::keepUntil(std::shared_ptr<Event> After, std::shared_ptr<const void> Kept) {
  Reaper.add(std::move(After), [Kept = std::move(Kept)](const std::optional<ErrorInfo> &) {});
}

void CudaDevice::keepForever(std::shared_ptr<const void> Kept) noexcept {
  const std::scoped_lock Guard(SparesLock);
  KeptForever.push_back(std::move(Kept));
}

/// An event on a capturing stream would become part of its graph, so releases wait for the end.
void CudaDevice::retryPostponed() {
  std::unique_lock Guard(StreamsLock);
  if (Postponed.empty() || anyIsCapturing())
    return;
  auto Due = std::make_shared<decltype(Postponed)>(std::exchange(Postponed, {}));
  Guard.unlock();
  keepUntilIdle(std::move(Due));
}

} // namespace cxo::rt::cuda
