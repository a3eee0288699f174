// The part of the CUDA driver API that the runtime uses, declared here so that cxo builds without
// the toolkit. Where the toolkit is installed, a test compares these declarations with cuda.h.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

namespace cxo {
struct launch_config;
} // namespace cxo

namespace cxo::rt::cuda {

enum class Result : int {
  Success = 0,
  InvalidValue = 1,
  OutOfMemory = 2,
  Deinitialized = 4,
  StubLibrary = 34,
  NoDevice = 100,
  EccUncorrectable = 214,
  UnsupportedPtxVersion = 222,
  Contained = 226,
  NotFound = 500,
  NotReady = 600,
  IllegalAddress = 700,
  LaunchOutOfResources = 701,
  LaunchTimeout = 702,
  PeerAccessAlreadyEnabled = 704,
  Assert = 710,
  HardwareStackError = 714,
  IllegalInstruction = 715,
  MisalignedAddress = 716,
  InvalidAddressSpace = 717,
  InvalidPc = 718,
  LaunchFailed = 719,
  CooperativeLaunchTooLarge = 720,
  TensorMemoryLeak = 721,
  MpsClientTerminated = 810,
  StreamCaptureImplicit = 906,
  ExternalDevice = 911,
  InvalidClusterSize = 912,
};

enum class DeviceAttribute : int {
  MaxThreadsPerBlock = 1,
  MaxBlockDimX = 2,
  MaxBlockDimY = 3,
  MaxBlockDimZ = 4,
  MaxGridDimX = 5,
  MaxGridDimY = 6,
  MaxGridDimZ = 7,
  MultiprocessorCount = 16,
  MemoryClockRate = 36,
  GlobalMemoryBusWidth = 37,
  L2CacheSize = 38,
  MaxThreadsPerMultiprocessor = 39,
  ComputeCapabilityMajor = 75,
  ComputeCapabilityMinor = 76,
  ManagedMemory = 83,
  ConcurrentManagedAccess = 89,
  MaxSharedMemoryPerBlockOptin = 97,
  VirtualMemorySupported = 102,
  MemoryPoolsSupported = 115,
  ClusterLaunch = 120,
};

enum class FunctionAttribute : int {
  MaxThreadsPerBlock = 0,
  SharedSizeBytes = 1,
  LocalSizeBytes = 3,
  NumRegs = 4,
  MaxDynamicSharedSizeBytes = 8,
  NonPortableClusterSizeAllowed = 14,
};

enum class Limit : int { StackSize = 0, MallocHeapSize = 2 };
enum class JitOption : int { ErrorLogBuffer = 5, ErrorLogBufferSizeBytes = 6 };
enum class PoolAttribute : int { ReleaseThreshold = 4, ReservedCurrent = 5, UsedCurrent = 7 };
enum class LibraryOption : int {};
enum class LoadingMode : int { Eager = 1, Lazy = 2 };
enum class CaptureStatus : int { None = 0, Active = 1, Invalidated = 2 };
enum class CaptureMode : int { Global = 0, Relaxed = 2 };
enum class LaunchAttributeId : int {
  Ignore = 0,
  Cooperative = 2,
  ClusterDimension = 4,
  ProgrammaticStreamSerialization = 6
};

inline constexpr unsigned PortableClusterBlocks = 8;
inline constexpr unsigned StreamNonBlocking = 1;
inline constexpr unsigned EventDisableTiming = 2;
inline constexpr unsigned HostAllocPortable = 1, HostAllocDeviceMap = 2;
inline constexpr unsigned AttachGlobal = 1;
inline constexpr int AccessReadWrite = 3;
inline constexpr int MemoryTypeUnified = 4;
inline constexpr int AllocationTypePinned = 1;
inline constexpr int LocationTypeDevice = 1;

using Address = unsigned long long;
using ContextHandle = struct OpaqueContext *;
using StreamHandle = struct OpaqueStream *;
using EventHandle = struct OpaqueEvent *;
using PoolHandle = struct OpaquePool *;
using ModuleHandle = struct OpaqueModule *;
using FunctionHandle = struct OpaqueFunction *;
using LibraryHandle = struct OpaqueLibrary *;
using GraphHandle = struct OpaqueGraph *;
using GraphExecHandle = struct OpaqueGraphExec *;
using PhysicalHandle = unsigned long long;
using HostFunction = void (*)(void *);

/// Stands for another stream in each thread.
inline constexpr Address StreamPerThread = 2;

inline Address toAddress(const void *Memory) { return reinterpret_cast<Address>(Memory); }
inline void *toPointer(Address Memory) { return reinterpret_cast<void *>(Memory); }

struct PoolProperties {
  int AllocationType = AllocationTypePinned;
  int HandleTypes = 0;
  int LocationType = LocationTypeDevice;
  int LocationId = 0;
  std::array<std::uint64_t, 9> Zeros = {};
};

struct PhysicalProperties {
  int AllocationType = AllocationTypePinned;
  int HandleTypes = 0;
  int LocationType = LocationTypeDevice;
  int LocationId = 0;
  std::array<std::uint64_t, 2> Zeros = {};
};

struct AccessDescription {
  int LocationType = LocationTypeDevice;
  int LocationId = 0;
  int Flags = AccessReadWrite;
};

struct Copy2d {
  struct Side {
    std::size_t X = 0, Y = 0;
    int MemoryType = MemoryTypeUnified;
    const void *Host = nullptr;
    Address Memory = 0;
    void *Array = nullptr;
    std::size_t Pitch = 0;
  };
  Side From, To;
  std::size_t Width, Rows;
};

struct LaunchAttribute {
  LaunchAttributeId Id;
  alignas(8) std::array<unsigned, 16> Value;
};

struct LaunchConfig {
  std::array<unsigned, 3> Grid, Block;
  unsigned SharedBytes;
  StreamHandle Stream;
  LaunchAttribute *Attributes;
  unsigned AttributeCount;
};

struct Driver {
  /// If it is 0, no function may be called.
  unsigned GpuCount = 0;
  const char *WhyNoGpu = "";
  /// 12040 for CUDA 12.4.
  int Version = 0;
  /// Whether this process is a child of the one that started the driver.
  bool Forked = false;

  // NOLINTNEXTLINE(bugprone-macro-parentheses)
#define CXO_CUDA_FUNCTION(Name, Suffix, Parameters) Result(*Name) Parameters = nullptr;
#include "runtime/cuda/Functions.def"

  /// `cuLaunchKernelEx`. If it is `Early`, the kernel may start before the one ahead of it has
  /// ended.
  Result launch(FunctionHandle Function, const launch_config &Config, bool Early, StreamHandle On,
                void **Arguments) const;

  /// "out of memory (CUDA_ERROR_OUT_OF_MEMORY)".
  std::string describe(Result Error) const;
  /// "12.4".
  std::string versionName() const;
  /// Throws unless `Status` is success. For calls that involve no context.
  void check(Result Status, const char *Call) const;
};

/// Opens and starts the driver. A missing driver or GPU is no error, and a failing one is. The
/// result must never be destroyed.
std::unique_ptr<Driver> loadDriver();

/// Whether the context can never be used again after this error.
bool isFatal(Result Error);

} // namespace cxo::rt::cuda
