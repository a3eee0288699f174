#include "test/unit/runtime/fake/Machine.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <thread>
#include <utility>

using namespace cxo::fake;

namespace {

constexpr int Multiprocessors = 4, SharedOptIn = 227 << 10;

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
  if (Function->Builtin) {
    ++state().BuiltinLaunches;
  } else {
    state().LastLaunch = Asked;
    ++state().Launches;
    state().LastEntry = Function->Name;
    if (state().OnLaunch)
      Stream->Extra += state().OnLaunch(Function->Module->Text) - (Function->Body ? 1 : 0);
  }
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
  case MemoryClockRate:
    return 1'000'000;
  case GlobalMemoryBusWidth:
    return 4096;
  case L2CacheSize:
    return 1 << 20;
  case ManagedMemory:
  case ConcurrentManagedAccess:
  case VirtualMemorySupported:
    return state().HasVirtualMemory;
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

Machine &cxo::fake::machine() {
  static auto *Instance = new Machine;
  return *Instance;
}

CaptureMode &cxo::fake::threadMode() {
  thread_local CaptureMode Mode = CaptureMode::Global;
  return Mode;
}

bool &cxo::fake::inHostFunction() {
  thread_local bool Within = false;
  return Within;
}

void cxo::fake::require(bool Condition, const char *Misuse) {
  if (Condition)
    return;
  std::fprintf(stderr, "fake driver: %s\n", Misuse);
  std::abort();
}

bool cxo::fake::eventually(const std::function<bool()> &Condition) {
  for (int Round = 0; Round < 20'000; ++Round) {
    if (const std::scoped_lock Guard(machine().Lock); Condition())
      return true;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return false;
}

void cxo::fake::failNext(const std::string &Call, Result With) {
  const std::scoped_lock Guard(machine().Lock);
  state().Failures[Call] = With;
}

void *cxo::fake::global(const std::string &Name) {
  return toPointer(machine().LastGlobals.at(Name));
}

ContextHandle &cxo::fake::currentContext() {
  thread_local ContextHandle Current = nullptr;
  return Current;
}

extern "C" {

Result cuInit(unsigned) {
  return call(__func__, [] {
    std::atexit([] {
      const std::scoped_lock Guard(machine().Lock);
      machine().ShutDown = true;
    });
  });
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
Result cuDeviceCanAccessPeer(int *Can, int, int) {
  return call(__func__, [&] { *Can = state().HasPeers; });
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
  require(threadMode() == CaptureMode::Relaxed, "a limit is set in a way that a capture forbids");
  return callInContext(__func__, [&] {
    if (Which == Limit::MallocHeapSize && (state().HeapInUse || !state().Loaded.empty()))
      return Result::InvalidValue;
    (Which == Limit::StackSize ? state().StackLimit : state().HeapLimit) = Value;
    return Result::Success;
  });
}
Result cuCtxEnablePeerAccess(ContextHandle Peer, unsigned) {
  return callInContext(__func__, [&] {
    return state().HasPeers && Peer != currentContext() ? Result::Success : InvalidContext;
  });
}
Result cuThreadExchangeStreamCaptureMode(CaptureMode *Mode) {
  return call(__func__, [&] { std::swap(*Mode, threadMode()); });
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
    if (Text.find("cxo_pass_fault") == std::string::npos)
      state().Loaded.push_back(Text);
    *Module = &machine().Modules.emplace_back();
    return Result::Success;
  });
}
Result cuModuleUnload(ModuleHandle Module) {
  return callInContext(__func__, [&] {
    require(!std::exchange(Module->Unloaded, true), "a module is unloaded twice");
    ++state().Unloads;
  });
}
Result cuModuleGetLoadingMode(LoadingMode *Mode) {
  return call(__func__, [&] { *Mode = state().Loading; });
}
Result cuLibraryLoadData(LibraryHandle *Library, const void *Image, JitOption *, void **, unsigned,
                         LibraryOption *, void **, unsigned) {
  if (state().OnAssemble)
    state().OnAssemble();
  require(!machine().ShutDown, "the driver shuts down while it assembles");
  return call(__func__, [&] {
    *Library = &machine().Libraries.emplace_back();
    (*Library)->Text = state().Assembled.emplace_back(static_cast<const char *>(Image));
  });
}
Result cuLibraryGetModule(ModuleHandle *Module, LibraryHandle Library) {
  return callInContext(__func__, [&] {
    for (const OpaqueStream &Stream : machine().Streams)
      require(Stream.Done == Stream.Queued, "loading a module waits for queued work");
    *Module = Library;
    ++state().LibraryModules;
  });
}
Result cuModuleGetFunction(FunctionHandle *Function, ModuleHandle Module, const char *Name) {
  return callInContext(__func__, [&] {
    if (const Kernel Own = builtin(Name); Own.Body) {
      *Function = &(Module->Functions[Name] = {Own, true});
      return Result::Success;
    }
    if (!state().Kernels.contains(Name))
      return Result::NotFound;
    *Function = &(Module->Functions[Name] = {state().Kernels[Name], false, Name, Module});
    return Result::Success;
  });
}
Result cuModuleGetFunctionCount(unsigned *Count, ModuleHandle) {
  return callInContext(__func__, [&] { *Count = state().Kernels.size(); });
}
Result cuModuleEnumerateFunctions(FunctionHandle *Functions, unsigned, ModuleHandle Module) {
  return callInContext(__func__, [&] {
    for (const auto &[Name, Described] : state().Kernels) {
      *Functions = &Module->Functions[Name];
      (*Functions++)->Name = Name;
    }
  });
}
Result cuFuncGetName(const char **Name, FunctionHandle Function) {
  return callInContext(__func__, [&] { *Name = Function->Name.c_str(); });
}
Result cuFuncGetParamInfo(FunctionHandle Function, std::size_t Index, std::size_t *,
                          std::size_t *Size) {
  return callInContext(__func__, [&] {
    if (Index >= Function->ParamSizes.size())
      return Result::InvalidValue;
    *Size = Function->ParamSizes[Index];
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

Result cuTensorMapEncodeIm2col(void *Map, int Element, unsigned Rank, void *Data,
                               const std::uint64_t *Extents, const std::uint64_t *ByteStrides,
                               const int *Lower, const int *Upper, unsigned Channels,
                               unsigned Pixels, const unsigned *Steps, int Interleave, int Swizzle,
                               int Fetch, int Fill) {
  const Result Status = cuTensorMapEncodeTiled(Map, Element, Rank, Data, Extents, ByteStrides,
                                               Steps, Steps, Interleave, Swizzle, Fetch, Fill);
  state().LastTensorMap.Box = {Channels, Pixels};
  state().LastTensorMap.Lower = {Lower, Lower + Rank - 2};
  state().LastTensorMap.Upper = {Upper, Upper + Rank - 2};
  return Status;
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
