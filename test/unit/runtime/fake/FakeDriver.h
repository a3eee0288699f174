// The controls of a stand-in for libcuda.so.1.
//
// It is as lazy as the driver's documentation allows: a stream does nothing until something waits
// for it or asks one of its events. Each piece of work takes a millisecond by the events. Device
// memory is host memory, and kernels are host functions. It aborts on a use of memory that is not
// allocated, and returns errors for the misuses that a real driver refuses.
#pragma once

#include "runtime/Abi.h"
#include "runtime/cuda/Driver.h"

#include <cxo/dim3.hpp>

#include <atomic>
#include <cstddef>
#include <functional>
#include <map>
#include <string>
#include <vector>

namespace cxo::fake {

using rt::cuda::Result;

struct Shape {
  dim3 Grid, Block, Cluster;
  unsigned SharedBytes = 0;
  bool Cooperative = false;
};

struct Kernel {
  /// The hidden parameters too.
  std::vector<std::size_t> ParamSizes;
  /// Runs once for a launch. If it is empty, launches are only counted.
  std::function<void(void *const *Arguments)> Body;
  int MaxThreads = 1024, StaticShared = 0, LocalBytes = 0;
  int DynamicShared = 48 << 10;
  bool LargeClusters = false;
};

/// The arguments of `cuTensorMapEncodeTiled`.
struct TensorMap {
  void *Data = nullptr;
  std::vector<std::uint64_t> Extents, ByteStrides;
  std::vector<unsigned> Box, Steps;
  int Element = 0, Interleave = 0, Swizzle = 0, Fetch = 0, Fill = 0;
  /// From `cuTensorMapEncodeIm2col`, whose box is channels and pixels.
  std::vector<int> Lower = {}, Upper = {};
};

struct State {
  int Version = 13000, Gpus = 2, Arch = 90;
  bool HasPools = true, HasPeers = true, HasVirtualMemory = true;
  /// Whether asking an event leaves the work undone.
  std::atomic<bool> Stalled = false;
  std::size_t PinnableBytes = std::size_t{1} << 30;
  std::size_t MemoryBytes = std::size_t{64} << 20;
  /// The next call of each of these functions gives that result.
  std::map<std::string, Result, std::less<>> Failures;
  /// Every call that needs a context gives this, as after a trap.
  Result Sticky = Result::Success;

  /// Of every module.
  std::map<std::string, Kernel> Kernels;
  std::map<std::string, std::size_t> Globals;

  /// The text of each image that was loaded. One that starts with "new" is refused.
  std::vector<std::string> Loaded;
  /// The same for libraries, and how many of them have been loaded as modules.
  std::vector<std::string> Assembled;
  unsigned LibraryModules = 0;
  rt::cuda::LoadingMode Loading = rt::cuda::LoadingMode::Lazy;
  /// Called before a library is assembled, while other calls go on.
  std::function<void()> OnAssemble;
  /// Gives a launch's milliseconds from its library's text, which is empty for other modules.
  std::function<double(const std::string &Text)> OnLaunch;
  Shape LastLaunch;
  std::string_view LastEntry;
  TensorMap LastTensorMap;
  unsigned Launches = 0, StreamsAlive = 0, HostAllocations = 0;
  unsigned BuiltinLaunches = 0, GraphLaunches = 0, HostWaits = 0, PeerCopies = 0, Unloads = 0;
  unsigned EventsAlive = 0, GraphsAlive = 0, Reservations = 0;
  /// How often an event with timing was recorded, and the time between two was given.
  unsigned TimedEvents = 0, TimesRead = 0;
  std::size_t PinnedBytes = 0;
  int LastPriority = 0;
  /// GPUs, and -1 for the host.
  std::vector<int> Prefetches, PoolUsers;
  /// The bytes of mappings that each GPU has been let into.
  std::map<int, std::size_t> MappedFor;
  std::size_t StackLimit = 1024, HeapLimit = std::size_t{8} << 20;
  bool HeapInUse = false;
  /// Whether another library is capturing a graph, and whether a call has spoilt that.
  bool Capturing = false, CaptureSpoilt = false;
  /// Called once, just after `cuStreamIsCapturing` has its answer.
  std::function<void()> AfterCaptureQuery;
};

State &state();

/// Waits for the runtime's own threads to make it true. It is tested with the driver at rest.
bool eventually(const std::function<bool()> &Condition);
/// Adds to `State::Failures`, which the runtime's own threads may be reading.
void failNext(const std::string &Call, Result With);
/// Fills a record as a kernel does, `Ready` last.
void writeFault(abi::FaultRecord &To, const abi::FaultRecord &Fault);

bool isAllocated(const void *Memory);
/// The address of a variable in the last module that was asked for it.
void *global(const std::string &Name);
/// Runs the queued work of all streams, the oldest stream first.
void runEverything();
/// The calling thread's.
rt::cuda::ContextHandle &currentContext();

} // namespace cxo::fake
