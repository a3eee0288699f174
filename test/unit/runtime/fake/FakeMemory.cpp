// The fake driver's memory, copies and fills.
#include "test/unit/runtime/fake/Machine.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include <sys/mman.h>

using namespace cxo::fake;

namespace {

constexpr std::size_t Granularity = std::size_t{2} << 20;

/// The range may run through several mappings.
bool holds(const std::map<Address, std::size_t> &Ranges, Address Start, std::size_t Size) {
  auto Found = Ranges.upper_bound(Start);
  if (Found == Ranges.begin())
    return false;
  --Found;
  const Address End = Found->first + Found->second;
  return Start + Size <= End || (Start < End && holds(Ranges, End, Start + Size - End));
}

void *reachOrHost(Address Start, std::size_t Size) {
  return holds(machine().EverAllocated, Start, 1) ? reach(Start, Size) : toPointer(Start);
}

Address dirtyBlock(std::size_t Size) {
  const Address Block = toAddress(std::aligned_alloc(256, (Size + 255) / 256 * 256));
  std::memset(toPointer(Block), 0xcd, Size);
  machine().Allocated[Block] = machine().EverAllocated[Block] = Size;
  return Block;
}

std::size_t unlist(Address Memory) {
  const auto Found = machine().Allocated.extract(Memory);
  require(!Found.empty(), "release of memory that is not allocated");
  return Found.mapped();
}

std::size_t release(Address Memory) {
  const std::size_t Size = unlist(Memory);
  machine().Used -= Size;
  return Size;
}

bool hasRoom(std::size_t Size) {
  return machine().Used + machine().Cached + Size <= state().MemoryBytes;
}

template <class Word> Result fill(Address To, Word Value, std::size_t Count, StreamHandle Stream) {
  if (To % sizeof Value != 0)
    return Result::InvalidValue;
  return enqueue(Stream, [=] {
    std::fill_n(static_cast<Word *>(reach(To, Count * sizeof Value)), Count, Value);
  });
}

/// The sizes of what `cuMemCreate` made, by handle.
std::vector<std::size_t> &physicalSizes() {
  static auto *Sizes = new std::vector<std::size_t>;
  return *Sizes;
}

} // namespace

void *cxo::fake::reach(Address Start, std::size_t Size) {
  require(holds(machine().Allocated, Start, Size), "access to memory that is not allocated");
  return toPointer(Start);
}

Result cxo::fake::allocate(Address *Memory, std::size_t Size) {
  if (Size == 0)
    return Result::InvalidValue;
  if (!hasRoom(Size))
    return Result::OutOfMemory;
  *Memory = dirtyBlock(Size);
  machine().Used += Size;
  return Result::Success;
}

bool cxo::fake::isAllocated(const void *Memory) {
  const std::scoped_lock Guard(machine().Lock);
  return holds(machine().Allocated, toAddress(Memory), 1);
}

extern "C" {

Result cuMemGetInfo_v2(std::size_t *Free, std::size_t *Total) {
  return callInContext(__func__, [&] {
    *Total = state().MemoryBytes;
    *Free = *Total - machine().Used - machine().Cached;
  });
}
Result cuMemAlloc_v2(Address *Memory, std::size_t Size) {
  return callInContext(__func__, [&] { return allocate(Memory, Size); });
}
Result cuMemFree_v2(Address Memory) {
  return callInContext(__func__, [&] { release(Memory); });
}
Result cuMemHostAlloc(void **Memory, std::size_t Size, unsigned Flags) {
  return callInContext(__func__, [&] {
    require(Flags == (HostAllocPortable | HostAllocDeviceMap), "host memory is not mapped");
    if (state().PinnedBytes + Size > state().PinnableBytes)
      return Result::OutOfMemory;
    *Memory = toPointer(dirtyBlock(Size));
    state().PinnedBytes += Size;
    ++state().HostAllocations;
    return Result::Success;
  });
}
Result cuMemFreeHost(void *Memory) {
  return callInContext(__func__, [&] { state().PinnedBytes -= unlist(toAddress(Memory)); });
}
Result cuMemAllocManaged(Address *Memory, std::size_t Size, unsigned) {
  return callInContext(__func__, [&] { return allocate(Memory, Size); });
}
Result cuMemPrefetchAsync(Address Memory, std::size_t Size, int Device, StreamHandle Stream) {
  return callInContext(__func__, [&] {
    state().Prefetches.push_back(Device);
    return enqueue(Stream, [=] { reach(Memory, Size); });
  });
}

Result cuMemPoolCreate(PoolHandle *Pool, const PoolProperties *) {
  return callInContext(__func__, [&] {
    require(state().HasPools, "this GPU has no pools");
    *Pool = &machine().Pool;
  });
}
Result cuMemPoolSetAttribute(PoolHandle Pool, PoolAttribute, void *) {
  return callInContext(__func__, [&] { require(Pool, "no pool"); });
}
Result cuMemPoolTrimTo(PoolHandle, std::size_t Kept) {
  return callInContext(__func__, [&] { machine().Cached = std::min(machine().Cached, Kept); });
}
Result cuMemAllocFromPoolAsync(Address *Memory, std::size_t Size, PoolHandle Pool, StreamHandle) {
  return callInContext(__func__, [&] { return Pool ? allocate(Memory, Size) : InvalidHandle; });
}
Result cuMemFreeAsync(Address Memory, StreamHandle Stream) {
  return callInContext(__func__, [&] {
    require(state().HasPools, "this GPU has no pools");
    return enqueue(Stream, [=] { machine().Cached += release(Memory); });
  });
}
Result cuMemPoolGetAttribute(PoolHandle, PoolAttribute Which, void *Value) {
  return callInContext(__func__, [&] {
    *static_cast<std::uint64_t *>(Value) =
        machine().Used + (Which == PoolAttribute::ReservedCurrent ? machine().Cached : 0);
  });
}
Result cuMemPoolSetAccess(PoolHandle, const AccessDescription *Users, std::size_t) {
  return callInContext(__func__, [&] { state().PoolUsers.push_back(Users->LocationId); });
}

Result cuMemGetAllocationGranularity(std::size_t *Unit, const PhysicalProperties *, int) {
  return call(__func__, [&] { *Unit = Granularity; });
}
Result cuMemAddressReserve(Address *Start, std::size_t Size, std::size_t, Address,
                           unsigned long long) {
  return call(__func__, [&] {
    require(Size % Granularity == 0, "a reservation is not of whole units");
    void *Range = ::mmap(nullptr, Size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (Range == MAP_FAILED)
      return Result::OutOfMemory;
    *Start = toAddress(Range);
    machine().EverAllocated[*Start] = Size;
    ++state().Reservations;
    return Result::Success;
  });
}
Result cuMemAddressFree(Address Start, std::size_t Size) {
  return call(__func__, [&] {
    require(machine().EverAllocated.at(Start) == Size, "release of a part of a reservation");
    const auto Mapped = machine().Allocated.lower_bound(Start);
    require(Mapped == machine().Allocated.end() || Mapped->first >= Start + Size,
            "release of addresses that are mapped");
    --state().Reservations;
  });
}
Result cuMemCreate(PhysicalHandle *Memory, std::size_t Size, const PhysicalProperties *,
                   unsigned long long) {
  return call(__func__, [&] {
    require(Size && Size % Granularity == 0, "memory is not of whole units");
    if (!hasRoom(Size))
      return Result::OutOfMemory;
    *Memory = physicalSizes().size();
    physicalSizes().push_back(Size);
    machine().Used += Size;
    return Result::Success;
  });
}
Result cuMemRelease(PhysicalHandle Memory) {
  return call(__func__, [&] { machine().Used -= physicalSizes().at(Memory); });
}
Result cuMemMap(Address Start, std::size_t Size, std::size_t, PhysicalHandle Memory,
                unsigned long long) {
  return call(__func__, [&] {
    require(holds(machine().EverAllocated, Start, Size) && !holds(machine().Allocated, Start, 1) &&
                physicalSizes().at(Memory) == Size,
            "a mapping does not fit");
    machine().Allocated[Start] = Size;
    machine().Used += Size;
  });
}
Result cuMemUnmap(Address Start, std::size_t Size) {
  return call(__func__, [&] {
    require(release(Start) == Size, "unmapping of a part of a mapping");
    ::mprotect(toPointer(Start), Size, PROT_NONE);
  });
}
Result cuMemSetAccess(Address Start, std::size_t Size, const AccessDescription *Users,
                      std::size_t Count) {
  return call(__func__, [&] {
    ::mprotect(reach(Start, Size), Size, PROT_READ | PROT_WRITE);
    for (std::size_t Index = 0; Index < Count; ++Index)
      state().MappedFor[Users[Index].LocationId] += Size;
  });
}

Result cuMemcpyAsync(Address To, Address From, std::size_t Size, StreamHandle Stream) {
  return callInContext(__func__, [&] {
    return enqueue(Stream,
                   [=] { std::memcpy(reachOrHost(To, Size), reachOrHost(From, Size), Size); });
  });
}
Result cuMemcpy2DAsync_v2(const Copy2d *Copy, StreamHandle Stream) {
  return callInContext(__func__, [&] {
    return enqueue(Stream, [Work = *Copy] {
      for (std::size_t Row = 0; Row < Work.Rows; ++Row)
        std::memcpy(reachOrHost(Work.To.Memory + Row * Work.To.Pitch, Work.Width),
                    reachOrHost(Work.From.Memory + Row * Work.From.Pitch, Work.Width), Work.Width);
    });
  });
}
Result cuMemcpyPeerAsync(Address To, ContextHandle, Address From, ContextHandle, std::size_t Size,
                         StreamHandle Stream) {
  return callInContext(__func__, [&] {
    ++state().PeerCopies;
    return enqueue(Stream, [=] { std::memcpy(reach(To, Size), reach(From, Size), Size); });
  });
}
Result cuMemcpyHtoDAsync_v2(Address To, const void *From, std::size_t Size, StreamHandle Stream) {
  return callInContext(
      __func__, [&] { return enqueue(Stream, [=] { std::memcpy(reach(To, Size), From, Size); }); });
}
Result cuMemcpyDtoHAsync_v2(void *To, Address From, std::size_t Size, StreamHandle Stream) {
  return callInContext(
      __func__, [&] { return enqueue(Stream, [=] { std::memcpy(To, reach(From, Size), Size); }); });
}
Result cuMemsetD8Async(Address To, unsigned char Value, std::size_t Count, StreamHandle Stream) {
  return callInContext(__func__, [&] { return fill(To, Value, Count, Stream); });
}
Result cuMemsetD16Async(Address To, unsigned short Value, std::size_t Count, StreamHandle Stream) {
  return callInContext(__func__, [&] { return fill(To, Value, Count, Stream); });
}
Result cuMemsetD32Async(Address To, unsigned Value, std::size_t Count, StreamHandle Stream) {
  return callInContext(__func__, [&] { return fill(To, Value, Count, Stream); });
}
}
