#include "test/unit/runtime/fake/FakeDriver.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <memory>
#include <mutex>
#include <string_view>
#include <utility>

namespace cxo::rt::cuda {

struct OpaqueContext {};
struct OpaquePool {};

struct OpaqueStream {
  ContextHandle Context;
  std::vector<std::function<void()>> Work = {};
  std::size_t Done = 0;
};

struct OpaqueEvent {
  StreamHandle Stream = nullptr;
  std::size_t Position = 0;
};

struct OpaqueFunction : fake::Kernel {};

struct OpaqueModule {
  std::map<std::string, OpaqueFunction> Functions;
  std::map<std::string, Address> Globals;
};

} // namespace cxo::rt::cuda

using namespace cxo::rt::cuda;
using cxo::fake::Shape;
using cxo::fake::state;

namespace {

constexpr auto InvalidContext = static_cast<Result>(201);
constexpr auto InvalidHandle = static_cast<Result>(400);
constexpr int Multiprocessors = 4, SharedOptIn = 227 << 10;

struct Machine {
  std::recursive_mutex Lock;
  bool ShutDown = false;
  std::array<OpaqueContext, 8> Contexts;
  OpaquePool Pool;
  std::deque<OpaqueStream> Streams;
  std::deque<OpaqueEvent> Events;
  std::deque<OpaqueModule> Modules;
  std::map<Address, std::size_t> Allocated;
  /// Never reused, so that a stale address stays stale.
  std::vector<void *> Blocks;
  std::map<std::string, Address> LastGlobals;
  /// `Cached` is what the pool holds on to. Only a trim makes it free.
  std::size_t Used = 0, Cached = 0;
};

Machine &machine() {
  static auto *Instance = new Machine;
  return *Instance;
}

thread_local CaptureMode ThreadMode = CaptureMode::Global;

void require(bool Condition, const char *Misuse) {
  if (Condition)
    return;
  std::fprintf(stderr, "fake driver: %s\n", Misuse);
  std::abort();
}

bool holds(Address Start, std::size_t Size) {
  auto Found = machine().Allocated.upper_bound(Start);
  if (Found == machine().Allocated.begin())
    return false;
  --Found;
  return Start + Size <= Found->first + Found->second;
}

void *reach(Address Start, std::size_t Size) {
  require(holds(Start, Size), "access to memory that is not allocated");
  return toPointer(Start);
}

void *dirtyBlock(std::size_t Size) {
  void *Block = std::aligned_alloc(256, (Size + 255) / 256 * 256);
  machine().Blocks.push_back(Block);
  return std::memset(Block, 0xcd, Size);
}

Result allocate(Address *Memory, std::size_t Size) {
  if (Size == 0)
    return Result::InvalidValue;
  if (machine().Used + machine().Cached + Size > state().MemoryBytes)
    return Result::OutOfMemory;
  *Memory = toAddress(dirtyBlock(Size));
  machine().Allocated[*Memory] = Size;
  machine().Used += Size;
  return Result::Success;
}

std::size_t release(Address Memory) {
  const auto Found = machine().Allocated.extract(Memory);
  require(!Found.empty(), "release of memory that is not allocated");
  machine().Used -= Found.mapped();
  return Found.mapped();
}

void runUntil(OpaqueStream &Stream, std::size_t Position) {
  while (Stream.Done < Position && state().Sticky == Result::Success)
    std::exchange(Stream.Work[Stream.Done++], nullptr)();
}

Result enqueue(StreamHandle Stream, std::function<void()> Work) {
  if (!Stream || Stream->Context != cxo::fake::currentContext())
    return InvalidHandle;
  Stream->Work.push_back(std::move(Work));
  return Result::Success;
}

/// Runs the body of a driver function, unless the call is to fail.
template <class Function> Result call(std::string_view Name, const Function &Body) {
  const std::scoped_lock Guard(machine().Lock);
  if (machine().ShutDown)
    return Result::Deinitialized;
  if (const auto Found = state().Failures.find(Name); Found != state().Failures.end())
    return state().Failures.extract(Found).mapped();
  if constexpr (std::is_void_v<decltype(Body())>) {
    Body();
    return Result::Success;
  } else {
    return Body();
  }
}

template <class Function> Result callInContext(std::string_view Name, const Function &Body) {
  return call(Name, [&] {
    if (!cxo::fake::currentContext())
      return InvalidContext;
    state().CaptureSpoilt |= state().Capturing && ThreadMode != CaptureMode::Relaxed;
    return state().Sticky != Result::Success ? state().Sticky : call(Name, Body);
  });
}

int occupancy(int Threads) { return std::min(2048 / Threads, 32); }

Result launch(FunctionHandle Function, Shape Asked, StreamHandle Stream, void **Arguments) {
  const unsigned Threads = Asked.Block.x * Asked.Block.y * Asked.Block.z;
  const unsigned Blocks = Asked.Grid.x * Asked.Grid.y * Asked.Grid.z;
  if (!Threads || !Blocks || std::cmp_greater(Asked.SharedBytes, Function->DynamicShared))
    return Result::InvalidValue;
  if (std::cmp_greater(Threads, Function->MaxThreads))
    return Result::LaunchOutOfResources;
  if (Asked.Cluster.x * Asked.Cluster.y * Asked.Cluster.z > (Function->LargeClusters ? 16U : 8U))
    return Result::InvalidClusterSize;
  if (Asked.Cooperative && std::cmp_greater(Blocks, Multiprocessors * occupancy(Threads)))
    return Result::CooperativeLaunchTooLarge;
  state().LastLaunch = Asked;
  ++state().Launches;
  if (!Function->Body)
    return Result::Success;

  std::vector<std::vector<char>> Copies;
  for (const std::size_t Size : Function->ParamSizes) {
    const auto *First = static_cast<const char *>(*Arguments++);
    Copies.emplace_back(First, First + Size);
  }
  return enqueue(Stream, [Function, Copies]() mutable {
    std::vector<void *> Addresses;
    for (std::vector<char> &Copy : Copies)
      Addresses.push_back(Copy.data());
    Function->Body(Addresses.data());
  });
}

int attributeOf(DeviceAttribute Which) {
  using enum DeviceAttribute;
  switch (Which) {
  case MaxThreadsPerBlock:
  case MaxBlockDimX:
  case MaxBlockDimY:
    return 1024;
  case MaxBlockDimZ:
    return 64;
  case MaxGridDimX:
    return 0x7fffffff;
  case MaxGridDimY:
  case MaxGridDimZ:
    return 65535;
  case MultiprocessorCount:
    return Multiprocessors;
  case MaxThreadsPerMultiprocessor:
    return 2048;
  case ComputeCapabilityMajor:
    return state().Arch / 10;
  case ComputeCapabilityMinor:
    return state().Arch % 10;
  case MaxSharedMemoryPerBlockOptin:
    return SharedOptIn;
  case MemoryPoolsSupported:
    return state().HasPools;
  case ClusterLaunch:
    return state().Arch >= 90;
  }
  std::abort();
}

} // namespace

cxo::fake::State &cxo::fake::state() {
  static auto *Instance = new State;
  return *Instance;
}

bool cxo::fake::isAllocated(const void *Memory) {
  const std::scoped_lock Guard(machine().Lock);
  return holds(toAddress(Memory), 1);
}

void *cxo::fake::global(const std::string &Name) {
  return toPointer(machine().LastGlobals.at(Name));
}

void cxo::fake::runEverything() {
  const std::scoped_lock Guard(machine().Lock);
  for (OpaqueStream &Stream : machine().Streams)
    runUntil(Stream, Stream.Work.size());
}

ContextHandle &cxo::fake::currentContext() {
  thread_local ContextHandle Current = nullptr;
  return Current;
}

extern "C" {

// Declaring them as the runtime does makes any other definition an error.
#define CXO_CUDA_FUNCTION(Name, Suffix, Parameters) Result Name##Suffix Parameters;
#include "runtime/cuda/Functions.def"

Result cuInit(unsigned) {
  return call(__func__, [] { std::atexit([] { machine().ShutDown = true; }); });
}
Result cuDriverGetVersion(int *Version) {
  return call(__func__, [&] { *Version = state().Version; });
}
Result cuGetErrorName(Result Error, const char **Name) {
  thread_local std::string Text;
  Text = "FAKE_ERROR_" + std::to_string(static_cast<int>(Error));
  *Name = Text.c_str();
  return Result::Success;
}
Result cuGetErrorString(Result, const char **Text) {
  *Text = "a fake failure";
  return Result::Success;
}

Result cuDeviceGetCount(int *Count) {
  return call(__func__, [&] { *Count = state().Gpus; });
}
Result cuDeviceGet(int *Device, int Ordinal) {
  return call(__func__, [&] { *Device = Ordinal; });
}
Result cuDeviceGetName(char *Name, int Size, int Device) {
  return call(__func__, [&] { std::snprintf(Name, Size, "Fake GPU %d", Device); });
}
Result cuDeviceGetAttribute(int *Value, DeviceAttribute Which, int) {
  return call(__func__, [&] { *Value = attributeOf(Which); });
}
Result cuDeviceTotalMem_v2(std::size_t *Size, int) {
  return call(__func__, [&] { *Size = state().MemoryBytes; });
}

Result cuDevicePrimaryCtxRetain(ContextHandle *Context, int Device) {
  return call(__func__, [&] { *Context = &machine().Contexts.at(Device); });
}
Result cuCtxGetCurrent(ContextHandle *Context) {
  return call(__func__, [&] { *Context = cxo::fake::currentContext(); });
}
Result cuCtxSetCurrent(ContextHandle Context) {
  return call(__func__, [&] { cxo::fake::currentContext() = Context; });
}
Result cuCtxGetLimit(std::size_t *Value, Limit Which) {
  return callInContext(__func__, [&] {
    *Value = Which == Limit::StackSize ? state().StackLimit : state().HeapLimit;
  });
}
Result cuCtxSetLimit(Limit Which, std::size_t Value) {
  return callInContext(__func__, [&] {
    if (Which == Limit::MallocHeapSize && (state().HeapInUse || !state().Loaded.empty()))
      return Result::InvalidValue;
    (Which == Limit::StackSize ? state().StackLimit : state().HeapLimit) = Value;
    return Result::Success;
  });
}
Result cuThreadExchangeStreamCaptureMode(CaptureMode *Mode) {
  return call(__func__, [&] { std::swap(*Mode, ThreadMode); });
}

Result cuStreamCreate(StreamHandle *Stream, unsigned) {
  return callInContext(__func__, [&] {
    machine().Streams.push_back({cxo::fake::currentContext()});
    *Stream = &machine().Streams.back();
    ++state().StreamsAlive;
  });
}
Result cuStreamDestroy_v2(StreamHandle Stream) {
  return callInContext(__func__, [&] {
    require(std::exchange(Stream->Context, nullptr), "a stream is destroyed twice");
    --state().StreamsAlive;
  });
}
Result cuStreamSynchronize(StreamHandle Stream) {
  return callInContext(__func__, [&] {
    require(Stream->Context, "wait for a destroyed stream");
    runUntil(*Stream, Stream->Work.size());
    return state().Sticky;
  });
}
Result cuStreamWaitEvent(StreamHandle Stream, EventHandle Event, unsigned) {
  return callInContext(__func__, [&] {
    return enqueue(Stream, [Recorded = *Event] { runUntil(*Recorded.Stream, Recorded.Position); });
  });
}
Result cuEventCreate(EventHandle *Event, unsigned) {
  return callInContext(__func__, [&] { *Event = &machine().Events.emplace_back(); });
}
Result cuEventRecord(EventHandle Event, StreamHandle Stream) {
  return callInContext(__func__, [&] { *Event = {Stream, Stream->Work.size()}; });
}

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
    require(Flags & HostAllocDeviceMap, "host memory is not mapped");
    *Memory = dirtyBlock(Size);
    ++state().HostAllocations;
  });
}
Result cuMemHostGetDevicePointer_v2(Address *Memory, void *Host, unsigned) {
  return callInContext(__func__, [&] { *Memory = toAddress(Host); });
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

Result cuMemcpyHtoDAsync_v2(Address To, const void *From, std::size_t Size, StreamHandle Stream) {
  return callInContext(
      __func__, [&] { return enqueue(Stream, [=] { std::memcpy(reach(To, Size), From, Size); }); });
}
Result cuMemcpyDtoHAsync_v2(void *To, Address From, std::size_t Size, StreamHandle Stream) {
  return callInContext(
      __func__, [&] { return enqueue(Stream, [=] { std::memcpy(To, reach(From, Size), Size); }); });
}
Result cuMemsetD8Async(Address To, unsigned char Value, std::size_t Count, StreamHandle Stream) {
  return callInContext(__func__, [&] {
    return enqueue(Stream, [=] { std::memset(reach(To, Count), Value, Count); });
  });
}
Result cuMemsetD32Async(Address To, unsigned Value, std::size_t Count, StreamHandle Stream) {
  return callInContext(__func__, [&] {
    return enqueue(Stream, [=] {
      std::fill_n(static_cast<unsigned *>(reach(To, Count * sizeof Value)), Count, Value);
    });
  });
}

Result cuModuleLoadDataEx(ModuleHandle *Module, const void *Image, unsigned Count,
                          JitOption *Options, void **Values) {
  return callInContext(__func__, [&] {
    const std::string Text = static_cast<const char *>(Image);
    if (Text.starts_with("new")) {
      std::map<JitOption, void *> Given;
      for (unsigned Index = 0; Index < Count; ++Index)
        Given[Options[Index]] = Values[Index];
      std::snprintf(static_cast<char *>(Given[JitOption::ErrorLogBuffer]),
                    toAddress(Given[JitOption::ErrorLogBufferSizeBytes]), "log of %s",
                    Text.c_str());
      return Result::UnsupportedPtxVersion;
    }
    state().Loaded.push_back(Text);
    *Module = &machine().Modules.emplace_back();
    return Result::Success;
  });
}
Result cuModuleGetFunction(FunctionHandle *Function, ModuleHandle Module, const char *Name) {
  return callInContext(__func__, [&] {
    if (!state().Kernels.contains(Name))
      return Result::NotFound;
    *Function = &(Module->Functions[Name] = {state().Kernels[Name]});
    return Result::Success;
  });
}
Result cuModuleGetGlobal_v2(Address *Memory, std::size_t *Size, ModuleHandle Module,
                            const char *Name) {
  return callInContext(__func__, [&] {
    if (!state().Globals.contains(Name))
      return Result::NotFound;
    *Size = state().Globals[Name];
    if (!Module->Globals.contains(Name))
      allocate(&Module->Globals[Name], *Size);
    *Memory = machine().LastGlobals[Name] = Module->Globals[Name];
    return Result::Success;
  });
}
Result cuFuncGetAttribute(int *Value, FunctionAttribute Which, FunctionHandle Function) {
  using enum FunctionAttribute;
  return callInContext(__func__, [&] {
    *Value = std::map<FunctionAttribute, int>{{MaxThreadsPerBlock, Function->MaxThreads},
                                              {SharedSizeBytes, Function->StaticShared},
                                              {LocalSizeBytes, Function->LocalBytes},
                                              {NumRegs, 65536 / Function->MaxThreads},
                                              {MaxDynamicSharedSizeBytes, Function->DynamicShared}}
                 .at(Which);
  });
}
Result cuFuncSetAttribute(FunctionHandle Function, FunctionAttribute Which, int Value) {
  return callInContext(__func__, [&] {
    if (Which == FunctionAttribute::NonPortableClusterSizeAllowed)
      Function->LargeClusters = Value;
    else if (Which == FunctionAttribute::MaxDynamicSharedSizeBytes &&
             Value + Function->StaticShared <= SharedOptIn)
      Function->DynamicShared = Value;
    else
      return Result::InvalidValue;
    return Result::Success;
  });
}
Result cuOccupancyMaxActiveBlocksPerMultiprocessor(int *Blocks, FunctionHandle, int Threads,
                                                   std::size_t) {
  return callInContext(__func__, [&] { *Blocks = occupancy(Threads); });
}

Result cuTensorMapEncodeTiled(void *, int Element, unsigned Rank, void *Data,
                              const std::uint64_t *Extents, const std::uint64_t *ByteStrides,
                              const unsigned *Box, const unsigned *Steps, int Interleave,
                              int Swizzle, int Fetch, int Fill) {
  return callInContext(__func__, [&] {
    state().LastTensorMap = {.Data = Data,
                             .Extents = {Extents, Extents + Rank},
                             .ByteStrides = {ByteStrides, ByteStrides + Rank - 1},
                             .Box = {Box, Box + Rank},
                             .Steps = {Steps, Steps + Rank},
                             .Element = Element,
                             .Interleave = Interleave,
                             .Swizzle = Swizzle,
                             .Fetch = Fetch,
                             .Fill = Fill};
  });
}

Result cuLaunchKernel(FunctionHandle Function, unsigned GridX, unsigned GridY, unsigned GridZ,
                      unsigned BlockX, unsigned BlockY, unsigned BlockZ, unsigned SharedBytes,
                      StreamHandle Stream, void **Arguments, void **) {
  return callInContext(__func__, [&] {
    return launch(Function, {{GridX, GridY, GridZ}, {BlockX, BlockY, BlockZ}, {}, SharedBytes},
                  Stream, Arguments);
  });
}
Result cuLaunchKernelEx(const LaunchConfig *Config, FunctionHandle Function, void **Arguments,
                        void **) {
  return callInContext(__func__, [&] {
    auto ToDim = [](const auto &Three) { return cxo::dim3{Three[0], Three[1], Three[2]}; };
    Shape Asked = {ToDim(Config->Grid), ToDim(Config->Block), {}, Config->SharedBytes};
    for (unsigned Index = 0; Index < Config->AttributeCount; ++Index) {
      const LaunchAttribute &Given = Config->Attributes[Index];
      if (Given.Id == LaunchAttributeId::Cooperative)
        Asked.Cooperative = Given.Value[0];
      else
        Asked.Cluster = ToDim(Given.Value);
    }
    return launch(Function, Asked, Config->Stream, Arguments);
  });
}
}
