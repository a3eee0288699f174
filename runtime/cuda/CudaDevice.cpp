#include "runtime/cuda/CudaDevice.h"

#include "runtime/Fault.h"
#include "runtime/Fork.h"
#include "runtime/HostCall.h"
#include "runtime/Runtime.h"
#include "runtime/cuda/CudaModule.h"
#include "runtime/cuda/CudaStream.h"
#include "runtime/cuda/Specializer.h"

#include <algorithm>
#include <array>
#include <bit>

namespace cxo::rt::cuda {
namespace {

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
  Info.Ordinal = Ordinal;
  Info.ThreadsPerMultiprocessor = Get(MaxThreadsPerMultiprocessor);
  Info.L2Bytes = Get(L2CacheSize);
  // The clock is in kHz, and the bus, which is in bits, moves data on both of its edges.
  Info.BytesPerSecond = 2e3 * Get(MemoryClockRate) * Get(GlobalMemoryBusWidth) / 8;
  Info.Max.Grid = {Get(MaxGridDimX), Get(MaxGridDimY), Get(MaxGridDimZ)};
  Info.Max.Block = {Get(MaxBlockDimX), Get(MaxBlockDimY), Get(MaxBlockDimZ)};
  Info.Max.BlockThreads = Get(MaxThreadsPerBlock);
  Info.Max.SharedBytes = Get(MaxSharedMemoryPerBlockOptin);
  if (!Get(ClusterLaunch))
    Info.Max.ClusterBlocks = 1;

  // The driver sets a stack aside for every thread that the GPU can hold.
  const std::size_t Threads = std::size_t{Info.Multiprocessors} * Info.ThreadsPerMultiprocessor;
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
    : Device(describe(Api, Ordinal, Handle)), Api(Api), Handle(Handle),
      Special(std::make_shared<Specializer>(*this)) {
  check(Api.cuDevicePrimaryCtxRetain(&Context, Handle), "cuDevicePrimaryCtxRetain");
  const Scope Current(*this);
  Transfers = makeQueue(0);
  Releases = makeQueue(0);
  Marker = takeEvent(false);

  // A pool of cxo's own, since the default one is shared and empties at every synchronisation.
  const PoolProperties Wanted = {.LocationId = static_cast<int>(Ordinal)};
  if (!has(DeviceAttribute::MemoryPoolsSupported) ||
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

bool CudaDevice::has(DeviceAttribute Feature) const { return attribute(Api, Handle, Feature); }

CudaDevice::Loading CudaDevice::loadModule(const void *Code) {
  std::vector<char> Log(8192);
  std::array Options = {JitOption::ErrorLogBuffer, JitOption::ErrorLogBufferSizeBytes};
  std::array<void *, 2> Values = {Log.data(), toPointer(Log.size() - 1)};
  ModuleHandle Loaded = nullptr;
  const Result Status =
      Api.cuModuleLoadDataEx(&Loaded, Code, Options.size(), Options.data(), Values.data());
  if (isFatal(Status) || Status == Result::OutOfMemory)
    raise(Status, "cuModuleLoadDataEx");
  return {Status, Status == Result::Success ? Loaded : nullptr,
          Log.front() ? concat("\n", Log.data()) : ""};
}

std::unique_ptr<Module> CudaDevice::makeModule(abi::Image &Image) {
  const RelaxedScope Current(*this);
  auto Made = std::make_unique<CudaModule>(*this, Image);
  // That has waited for the whole GPU, which is better done twice now than again in mid-pipeline.
  std::unique_lock Guard(StreamsLock);
  const bool FaultsMayTravel =
      Streams.size() > 1 && !std::ranges::all_of(Image.Kernels, &abi::Kernel::Faultless);
  Guard.unlock();
  if (FaultsMayTravel)
    quietly([&] { Kernels.load(); });
  return Made;
}

//===--- Streams and events ---===//

Queue::~Queue() {
  if (!Borrowed)
    Gpu.quietly([&] { Gpu.Api.cuStreamDestroy(Handle); });
}

void Queue::complete(std::uint64_t Count) {
  std::uint64_t Before = Completed;
  while (Before < Count && !Completed.compare_exchange_weak(Before, Count)) {
  }
}

std::shared_ptr<Queue> CudaDevice::makeQueue(unsigned Priority) {
  // The driver counts down from 0, and takes any lower number as the highest that it has.
  constexpr unsigned BeyondHighest = 100;
  const RelaxedScope Current(*this);
  StreamHandle Made = nullptr;
  check(Api.cuStreamCreateWithPriority(&Made, StreamNonBlocking,
                                       -static_cast<int>(std::min(Priority, BeyondHighest))),
        "cuStreamCreateWithPriority");
  return std::make_shared<Queue>(*this, Made, false);
}

std::unique_ptr<Stream> CudaDevice::makeStream(unsigned Priority) {
  return std::make_unique<CudaStream>(*this, Priority);
}

Stream *CudaDevice::borrowStream(void *Native) {
  if (toAddress(Native) == StreamPerThread)
    fail(error_kind::invalid_argument, "cannot borrow the per-thread default stream, which is ",
         "another stream on each thread");
  const RelaxedScope Current(*this);
  const auto Lent = static_cast<StreamHandle>(Native);
  ContextHandle Found = nullptr;
  check(Api.cuStreamGetCtx(Lent, &Found), "cuStreamGetCtx");
  if (Found != Context)
    fail(error_kind::invalid_argument, "cannot borrow the stream: it is not of the primary ",
         "context of ", Info.Id);
  return list(std::make_unique<CudaStream>(*this, std::make_shared<Queue>(*this, Lent, true)));
}

Stream &CudaDevice::heir() {
  const std::scoped_lock Guard(LazyLock);
  if (!Heir)
    Heir = openStream();
  return *Heir;
}

FaultSlot &CudaDevice::foreignSlot() {
  const std::scoped_lock Guard(LazyLock);
  if (!ForeignSlot)
    ForeignSlot = Slots.take();
  return *ForeignSlot;
}

EventHandle CudaDevice::takeEvent(bool Timed) {
  EventHandle Taken = nullptr;
  if (const std::scoped_lock Guard(SparesLock); !SpareEvents[Timed].empty()) {
    Taken = SpareEvents[Timed].back();
    SpareEvents[Timed].pop_back();
    return Taken;
  }
  check(Api.cuEventCreate(&Taken, Timed ? 0 : EventDisableTiming), "cuEventCreate");
  return Taken;
}

void CudaDevice::returnEvent(EventHandle Unused, bool Timed) noexcept {
  if (Api.Forked)
    return;
  const std::scoped_lock Guard(SparesLock);
  SpareEvents[Timed].push_back(Unused);
}

void CudaDevice::whenReady(std::shared_ptr<Event> Awaited, Completion Then) {
  if (Api.Forked)
    Device::whenReady(std::move(Awaited), std::move(Then));
  else
    Notifier.add(std::move(Awaited), std::move(Then));
}

// A child cannot use the GPU, but it destroys the streams and buffers that it has inherited.
void CudaDevice::afterFork() noexcept {
  Device::afterFork();
  reopenAfterFork(StreamsLock);
  reopenAfterFork(SparesLock);
}

void CudaDevice::finish() noexcept {
  // A host call that calls `exit` is on the driver's thread, and holds up the stream.
  if (Api.Forked || HostCall::current())
    return;
  Notifier.stop();
  Device::finish();
  Reaper.stop();
  Spent.stop();
}

//===--- Failures ---===//

void CudaDevice::raise(Result Status, const char *Call) {
  if (isFatal(Status))
    throw describeLoss(Status);
  Api.check(Status, Call);
  __builtin_unreachable();
}

error CudaDevice::describeLoss(Result Status) {
  const std::scoped_lock Guard(LossLock);
  // A watcher may have nobody to tell.
  if (!Watcher::isWatching())
    IsLost = true;
  if (Loss)
    return *Loss;

  // The error reaches every stream, and the kernel that trapped may have been on any.
  ErrorInfo Why;
  if (std::optional<ErrorInfo> Trapped = Slots.trapped()) {
    Why = std::move(*Trapped);
    Why.Message += "; other threads could not go on without this one, so the GPU was stopped";
    toldFaults().add(Why.Id);
  } else {
    Why.Message = concat("a kernel stopped the GPU: ", Api.describe(Status));
  }
  Why.Id = newFaultId();
  Why.Kind = error_kind::device_lost;
  Why.Message += concat("; this process cannot use ", Info.Id, " again");
  return Loss.emplace(makeError(std::move(Why)));
}

Device::Health CudaDevice::health() noexcept {
  ContextHandle Ignored = nullptr;
  if (Api.Forked || Api.cuCtxGetCurrent(&Ignored) == Result::Deinitialized)
    return Health::Gone;
  return IsLost ? Health::Lost : Health::Working;
}

//===--- Memory ---===//

// The plain cuMemcpyHtoD may return before the bytes arrive, and cxo's streams do not wait for it.
void CudaDevice::write(void *To, const void *From, std::size_t Size) {
  const RelaxedScope Current(*this);
  check(Api.cuMemcpyHtoDAsync(toAddress(To), From, Size, Transfers->Handle), "cuMemcpyHtoDAsync");
  check(Api.cuStreamSynchronize(Transfers->Handle), "cuStreamSynchronize");
}

void CudaDevice::read(void *To, const void *From, std::size_t Size) {
  const RelaxedScope Current(*this);
  check(Api.cuMemcpyDtoHAsync(To, toAddress(From), Size, Transfers->Handle), "cuMemcpyDtoHAsync");
  check(Api.cuStreamSynchronize(Transfers->Handle), "cuStreamSynchronize");
}

std::size_t CudaDevice::makeHeap(std::size_t Size, bool Chosen) {
  const RelaxedScope Current(*this);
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
  const RelaxedScope Current(*this);
  const Result Status = Api.cuCtxSetLimit(Limit::StackSize, Size);
  if (Status == Result::InvalidValue || Status == Result::OutOfMemory)
    refuse(error_kind::out_of_memory, Kernel, Info.Id, " has no room for a stack of ", Bytes{Size},
           " for each thread that it can hold; cxo::device::set_stack_size makes it smaller");
  check(Status, "cuCtxSetLimit");
}

} // namespace cxo::rt::cuda
