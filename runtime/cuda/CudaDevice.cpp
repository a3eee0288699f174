#include "runtime/cuda/CudaDevice.h"

#include "runtime/Fault.h"
#include "runtime/cuda/CudaModule.h"
#include "runtime/cuda/CudaStream.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

namespace cxo::rt::cuda {
namespace {

/// Slots come many at a time and are reused, because the driver's calls for them wait for the GPU.
constexpr std::size_t SlotsPerChunk = 64;

unsigned attribute(const Driver &Api, int Handle, DeviceAttribute Which) {
  int Value = 0;
  Api.check(Api.cuDeviceGetAttribute(&Value, Which, Handle), "cuDeviceGetAttribute");
  return Value;
}

Properties describe(const Driver &Api, unsigned Ordinal, int Handle) {
  using enum DeviceAttribute;
  auto Get = [&](DeviceAttribute Which) { return attribute(Api, Handle, Which); };

  Properties Info;
  std::array<char, 256> Name = {};
  Api.check(Api.cuDeviceGetName(Name.data(), Name.size() - 1, Handle), "cuDeviceGetName");
  Api.check(Api.cuDeviceTotalMem(&Info.MemoryBytes, Handle), "cuDeviceTotalMem");
  Info.Name = Name.data();
  Info.Id = concat("cuda:", Ordinal);
  Info.IsGpu = true;
  Info.Arch = Get(ComputeCapabilityMajor) * 10 + Get(ComputeCapabilityMinor);
  Info.Multiprocessors = Get(MultiprocessorCount);
  Info.Max.Grid = {Get(MaxGridDimX), Get(MaxGridDimY), Get(MaxGridDimZ)};
  Info.Max.Block = {Get(MaxBlockDimX), Get(MaxBlockDimY), Get(MaxBlockDimZ)};
  Info.Max.BlockThreads = Get(MaxThreadsPerBlock);
  Info.Max.SharedBytes = Get(MaxSharedMemoryPerBlockOptin);
  if (!Get(ClusterLaunch))
    Info.Max.ClusterBlocks = 1;

  // The driver sets a stack aside for every thread that the GPU can hold.
  const std::size_t Threads = std::size_t{Info.Multiprocessors} * Get(MaxThreadsPerMultiprocessor);
  Info.DefaultStackBytes =
      std::clamp<std::size_t>(std::bit_floor(Info.MemoryBytes / 16 / Threads), 2 << 10, 16 << 10);
  Info.DefaultHeapBytes = std::min(std::bit_floor(Info.MemoryBytes / 32), std::size_t{1} << 30);
  return Info;
}

void checkNotForked(const Driver &Api) {
  if (Api.Forked) [[unlikely]]
    fail(error_kind::unsupported, "a forked process cannot use CUDA once its parent has; fork ",
         "before the first use of a GPU, or use cxo::device::cpu()");
}

} // namespace

std::unique_ptr<Device> makeDevice(const Driver &Api, unsigned Ordinal) {
  checkNotForked(Api);
  int Handle = 0;
  Api.check(Api.cuDeviceGet(&Handle, static_cast<int>(Ordinal)), "cuDeviceGet");
  return std::make_unique<CudaDevice>(Api, Ordinal, Handle);
}

CudaDevice::CudaDevice(const Driver &Api, unsigned Ordinal, int Handle)
    : Device(describe(Api, Ordinal, Handle)), Api(Api) {
  check(Api.cuDevicePrimaryCtxRetain(&Context, Handle), "cuDevicePrimaryCtxRetain");
  const Scope Current(*this);
  check(Api.cuStreamCreate(&Transfers, StreamNonBlocking), "cuStreamCreate");
  check(Api.cuStreamCreate(&Releases, StreamNonBlocking), "cuStreamCreate");
  check(Api.cuEventCreate(&Marker, EventDisableTiming), "cuEventCreate");

  // A pool of cxo's own, since the default one is shared and empties at every synchronisation.
  const PoolProperties Wanted = {.LocationId = static_cast<int>(Ordinal)};
  if (!attribute(Api, Handle, DeviceAttribute::MemoryPoolsSupported) ||
      Api.cuMemPoolCreate(&Pool, &Wanted) != Result::Success) {
    Pool = nullptr;
    return;
  }
  std::uint64_t Kept = Info.MemoryBytes / 8;
  check(Api.cuMemPoolSetAttribute(Pool, PoolAttribute::ReleaseThreshold, &Kept),
        "cuMemPoolSetAttribute");
}

CudaDevice::Scope::Scope(const CudaDevice &Gpu) : Api(Gpu.Api) {
  checkNotForked(Api);
  ContextHandle Found = nullptr;
  Api.check(Api.cuCtxGetCurrent(&Found), "cuCtxGetCurrent");
  if (Found == Gpu.Context)
    return;
  // A thread that had no context keeps this one, which makes its next call cheaper.
  Api.check(Api.cuCtxSetCurrent(Gpu.Context), "cuCtxSetCurrent");
  Displaced = Found;
}

CudaDevice::Scope::~Scope() {
  if (Displaced)
    Api.cuCtxSetCurrent(Displaced);
}

CudaDevice::RelaxedScope::RelaxedScope(const CudaDevice &Gpu) : Scope(Gpu), Api(Gpu.Api) {
  Api.cuThreadExchangeStreamCaptureMode(&Mode);
}

CudaDevice::RelaxedScope::~RelaxedScope() { Api.cuThreadExchangeStreamCaptureMode(&Mode); }

std::unique_ptr<Stream> CudaDevice::makeStream() { return std::make_unique<CudaStream>(*this); }

std::unique_ptr<Module> CudaDevice::makeModule(abi::Image &Image) {
  return std::make_unique<CudaModule>(*this, Image);
}

//===--- Failures ---===//

void CudaDevice::raise(Result Status, const char *Call) {
  if (isFatal(Status))
    throw describeLoss(Status);
  Api.check(Status, Call);
  __builtin_unreachable();
}

error CudaDevice::describeLoss(Result Status) {
  const std::scoped_lock Guard(FaultLock);
  if (Loss)
    return *Loss;

  // The error reaches every stream, and the kernel that trapped may have been on any.
  const auto Trapped = std::ranges::find_if(AllSlots, [](const FaultSlot &Slot) {
    return std::atomic_ref(Slot.Record->Ready).load() && (Slot.Record->Launch & 1);
  });
  ErrorInfo Why;
  if (Trapped != AllSlots.end()) {
    Why = describeFault(*Trapped->Record);
    Why.Message += "; other threads could not go on without this one, so the GPU was stopped";
    Trapped->Record->Ready = 0;
  } else {
    Why.Message = concat("a kernel stopped the GPU: ", Api.describe(Status));
  }
  Why.Kind = error_kind::device_lost;
  Why.Message += concat("; this process cannot use ", Info.Id, " again");
  return Loss.emplace(makeError(std::move(Why)));
}

Device::Health CudaDevice::health() noexcept {
  ContextHandle Ignored = nullptr;
  if (Api.Forked || Api.cuCtxGetCurrent(&Ignored) == Result::Deinitialized)
    return Health::Gone;
  const std::scoped_lock Guard(FaultLock);
  return Loss ? Health::Lost : Health::Working;
}

FaultSlot CudaDevice::takeSlot() {
  std::unique_lock Guard(FaultLock);
  if (FreeSlots.empty()) {
    Guard.unlock();
    void *Host = nullptr;
    Address Mapped = 0;
    constexpr std::size_t RecordBytes = SlotsPerChunk * sizeof(abi::FaultRecord);
    const Address States = toAddress(allocateForever(SlotsPerChunk * sizeof(abi::StreamState)));
    check(Api.cuMemHostAlloc(&Host, RecordBytes, HostAllocDeviceMap), "cuMemHostAlloc");
    check(Api.cuMemHostGetDevicePointer(&Mapped, Host, 0), "cuMemHostGetDevicePointer");
    std::memset(Host, 0, RecordBytes);

    Guard.lock();
    FreeSlots.reserve(AllSlots.size() + SlotsPerChunk);
    for (std::size_t Index = 0; Index < SlotsPerChunk; ++Index) {
      AllSlots.push_back({States + Index * sizeof(abi::StreamState),
                          static_cast<abi::FaultRecord *>(Host) + Index,
                          Mapped + Index * sizeof(abi::FaultRecord)});
      FreeSlots.push_back(AllSlots.back());
    }
  }
  const FaultSlot Taken = FreeSlots.back();
  FreeSlots.pop_back();
  return Taken;
}

void CudaDevice::returnSlot(FaultSlot Slot) noexcept {
  const std::scoped_lock Guard(FaultLock);
  FreeSlots.push_back(Slot);
}

std::optional<abi::FaultRecord> CudaDevice::takeRecord(abi::FaultRecord &Record) {
  const std::atomic_ref Ready(Record.Ready);
  if (!Ready.load(std::memory_order_acquire))
    return std::nullopt;
  const std::scoped_lock Guard(FaultLock);
  if (!Ready.load(std::memory_order_acquire))
    return std::nullopt;
  const abi::FaultRecord Taken = Record;
  Ready.store(0);
  return Taken;
}

//===--- Memory ---===//

template <class Attempt> void *CudaDevice::allocateWithRetry(std::size_t Size, Attempt Try) {
  const Scope Current(*this);
  Address Memory = 0;
  Result Status = Try(Memory);
  if (Status == Result::OutOfMemory && Pool) {
    // Buffers that are gone may still hold memory, behind queued work or in the pool.
    drain();
    check(Api.cuStreamSynchronize(Releases), "cuStreamSynchronize");
    check(Api.cuMemPoolTrimTo(Pool, 0), "cuMemPoolTrimTo");
    Status = Try(Memory);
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
  return toPointer(Memory);
}

void *CudaDevice::allocate(std::size_t Size, StreamHandle On) {
  return allocateWithRetry(Size, [&](Address &Memory) {
    return Pool ? Api.cuMemAllocFromPoolAsync(&Memory, Size, Pool, On)
                : Api.cuMemAlloc(&Memory, Size);
  });
}

void *CudaDevice::allocateForever(std::size_t Size) {
  return allocateWithRetry(Size, [&](Address &Memory) { return Api.cuMemAlloc(&Memory, Size); });
}

// If a call fails the memory is kept, which is safe. A lost device fails the next call too, and so
// is reported to someone who can catch it.
void CudaDevice::release(void *Memory) noexcept {
  if (health() != Health::Working)
    return;
  try {
    const RelaxedScope Current(*this);
    releaseAfterAllStreams(toAddress(Memory));
  } catch (const std::exception &) { // NOLINT(bugprone-empty-catch)
  }
}

/// Slices and pointers hide which streams used a buffer, so it waits for all that have work.
void CudaDevice::releaseAfterAllStreams(Address Memory) {
  std::unique_lock Guard(StreamsLock);
  auto AsCuda = [](const auto &Live) -> CudaStream & { return static_cast<CudaStream &>(*Live); };

  // With one busy stream, the usual case, that stream can reuse the memory at once.
  CudaStream *Only = nullptr;
  unsigned Busy = 0;
  for (const auto &Live : Streams) {
    if (AsCuda(Live).isBusy()) {
      Only = &AsCuda(Live);
      ++Busy;
    }
  }
  if (Pool && Busy == 1) {
    Api.check(Api.cuMemFreeAsync(Memory, Only->handle()), "cuMemFreeAsync");
    return;
  }

  for (const auto &Live : Streams) {
    if (!AsCuda(Live).isBusy())
      continue;
    // A wait is for the event as it was last recorded, so one event serves for all.
    Api.check(Api.cuEventRecord(Marker, AsCuda(Live).handle()), "cuEventRecord");
    Api.check(Api.cuStreamWaitEvent(Releases, Marker, 0), "cuStreamWaitEvent");
  }
  Guard.unlock();
  if (Pool) {
    Api.check(Api.cuMemFreeAsync(Memory, Releases), "cuMemFreeAsync");
  } else {
    Api.check(Api.cuStreamSynchronize(Releases), "cuStreamSynchronize");
    Api.check(Api.cuMemFree(Memory), "cuMemFree");
  }
}

// The plain cuMemcpyHtoD may return before the bytes arrive, and cxo's streams do not wait for it.
void CudaDevice::write(void *To, const void *From, std::size_t Size) {
  const Scope Current(*this);
  check(Api.cuMemcpyHtoDAsync(toAddress(To), From, Size, Transfers), "cuMemcpyHtoDAsync");
  check(Api.cuStreamSynchronize(Transfers), "cuStreamSynchronize");
}

std::size_t CudaDevice::makeHeap(std::size_t Size, bool Chosen) {
  const Scope Current(*this);
  std::size_t Present = 0;
  check(Api.cuCtxGetLimit(&Present, Limit::MallocHeapSize), "cuCtxGetLimit");
  if (Present == Size || (Present > Size && !Chosen))
    return Present;
  const Result Status = Api.cuCtxSetLimit(Limit::MallocHeapSize, Size);
  if (Status == Result::Success)
    return Size;
  if (Status != Result::InvalidValue && Status != Result::OutOfMemory)
    raise(Status, "cuCtxSetLimit");
  if (!Chosen)
    return Present;
  if (Status == Result::OutOfMemory)
    fail(error_kind::out_of_memory, "out of memory on ", Info.Id, ": no room for a heap of ",
         Bytes{Size});
  fail(error_kind::invalid_argument, "cannot give ", Info.Id, " a heap of ", Bytes{Size},
       ": other CUDA code in this process has fixed it at ", Bytes{Present});
}

void CudaDevice::reserveStack(std::size_t Size, const char *Kernel) {
  // The limit is read each time because other libraries share it.
  const std::scoped_lock Guard(StackLock);
  std::size_t Present = 0;
  check(Api.cuCtxGetLimit(&Present, Limit::StackSize), "cuCtxGetLimit");
  if (Present >= Size)
    return;
  const Result Status = Api.cuCtxSetLimit(Limit::StackSize, Size);
  if (Status == Result::InvalidValue || Status == Result::OutOfMemory)
    refuse(error_kind::out_of_memory, Kernel, Info.Id, " has no room for a stack of ", Bytes{Size},
           " for each thread that it can hold; cxo::device::set_stack_size makes it smaller");
  check(Status, "cuCtxSetLimit");
}

} // namespace cxo::rt::cuda
