// The runtime's declarations of the driver API, against NVIDIA's header.
#include "runtime/cuda/Driver.h"

#include <gtest/gtest.h>

#if __has_include(<cuda.h>)
#include <cuda.h>
#include <cudaTypedefs.h>

#include <cstddef>
#include <type_traits>

// Newer headers give these names to versions that CUDA 12.0 lacks. Drivers keep the old ones.
#undef cuEventElapsedTime
#undef cuMemPrefetchAsync
extern "C" std::remove_pointer_t<PFN_cuEventElapsedTime_v2000> cuEventElapsedTime;
extern "C" std::remove_pointer_t<PFN_cuMemPrefetchAsync_v8000> cuMemPrefetchAsync;

namespace cxo::rt::cuda {
namespace {

#define EXPECT_SAME(Ours, Theirs) EXPECT_EQ(static_cast<int>(Ours), static_cast<int>(Theirs))

TEST(Declarations, Constants) {
  EXPECT_SAME(Result::Success, CUDA_SUCCESS);
  EXPECT_SAME(Result::InvalidValue, CUDA_ERROR_INVALID_VALUE);
  EXPECT_SAME(Result::OutOfMemory, CUDA_ERROR_OUT_OF_MEMORY);
  EXPECT_SAME(Result::Deinitialized, CUDA_ERROR_DEINITIALIZED);
  EXPECT_SAME(Result::StubLibrary, CUDA_ERROR_STUB_LIBRARY);
  EXPECT_SAME(Result::NoDevice, CUDA_ERROR_NO_DEVICE);
  EXPECT_SAME(Result::EccUncorrectable, CUDA_ERROR_ECC_UNCORRECTABLE);
  EXPECT_SAME(Result::UnsupportedPtxVersion, CUDA_ERROR_UNSUPPORTED_PTX_VERSION);
  EXPECT_SAME(Result::NotFound, CUDA_ERROR_NOT_FOUND);
  EXPECT_SAME(Result::IllegalAddress, CUDA_ERROR_ILLEGAL_ADDRESS);
  EXPECT_SAME(Result::LaunchOutOfResources, CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES);
  EXPECT_SAME(Result::LaunchTimeout, CUDA_ERROR_LAUNCH_TIMEOUT);
  EXPECT_SAME(Result::Assert, CUDA_ERROR_ASSERT);
  EXPECT_SAME(Result::HardwareStackError, CUDA_ERROR_HARDWARE_STACK_ERROR);
  EXPECT_SAME(Result::IllegalInstruction, CUDA_ERROR_ILLEGAL_INSTRUCTION);
  EXPECT_SAME(Result::MisalignedAddress, CUDA_ERROR_MISALIGNED_ADDRESS);
  EXPECT_SAME(Result::InvalidAddressSpace, CUDA_ERROR_INVALID_ADDRESS_SPACE);
  EXPECT_SAME(Result::InvalidPc, CUDA_ERROR_INVALID_PC);
  EXPECT_SAME(Result::LaunchFailed, CUDA_ERROR_LAUNCH_FAILED);
  EXPECT_SAME(Result::MpsClientTerminated, CUDA_ERROR_MPS_CLIENT_TERMINATED);
  EXPECT_SAME(Result::ExternalDevice, CUDA_ERROR_EXTERNAL_DEVICE);
  EXPECT_SAME(Result::CooperativeLaunchTooLarge, CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE);
  EXPECT_SAME(Result::InvalidClusterSize, CUDA_ERROR_INVALID_CLUSTER_SIZE);
  EXPECT_SAME(DeviceAttribute::MaxThreadsPerBlock, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
  EXPECT_SAME(DeviceAttribute::MaxBlockDimX, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X);
  EXPECT_SAME(DeviceAttribute::MaxBlockDimY, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y);
  EXPECT_SAME(DeviceAttribute::MaxBlockDimZ, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z);
  EXPECT_SAME(DeviceAttribute::MaxGridDimX, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X);
  EXPECT_SAME(DeviceAttribute::MaxGridDimY, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y);
  EXPECT_SAME(DeviceAttribute::MaxGridDimZ, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z);
  EXPECT_SAME(DeviceAttribute::MultiprocessorCount, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
  EXPECT_SAME(DeviceAttribute::MaxThreadsPerMultiprocessor,
              CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR);
  EXPECT_SAME(DeviceAttribute::ComputeCapabilityMajor,
              CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
  EXPECT_SAME(DeviceAttribute::ComputeCapabilityMinor,
              CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  EXPECT_SAME(DeviceAttribute::MaxSharedMemoryPerBlockOptin,
              CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
  EXPECT_SAME(DeviceAttribute::MemoryPoolsSupported, CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED);
  EXPECT_SAME(DeviceAttribute::ClusterLaunch, CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH);
  EXPECT_SAME(FunctionAttribute::MaxThreadsPerBlock, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
  EXPECT_SAME(FunctionAttribute::SharedSizeBytes, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES);
  EXPECT_SAME(FunctionAttribute::LocalSizeBytes, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES);
  EXPECT_SAME(FunctionAttribute::NumRegs, CU_FUNC_ATTRIBUTE_NUM_REGS);
  EXPECT_SAME(FunctionAttribute::MaxDynamicSharedSizeBytes,
              CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
  EXPECT_SAME(FunctionAttribute::NonPortableClusterSizeAllowed,
              CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED);
  EXPECT_SAME(Limit::StackSize, CU_LIMIT_STACK_SIZE);
  EXPECT_SAME(Limit::MallocHeapSize, CU_LIMIT_MALLOC_HEAP_SIZE);
  EXPECT_SAME(JitOption::ErrorLogBuffer, CU_JIT_ERROR_LOG_BUFFER);
  EXPECT_SAME(JitOption::ErrorLogBufferSizeBytes, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES);
  EXPECT_SAME(PoolAttribute::ReleaseThreshold, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD);
  EXPECT_SAME(CaptureMode::Global, CU_STREAM_CAPTURE_MODE_GLOBAL);
  EXPECT_SAME(CaptureMode::Relaxed, CU_STREAM_CAPTURE_MODE_RELAXED);
  EXPECT_SAME(LaunchAttributeId::Ignore, CU_LAUNCH_ATTRIBUTE_IGNORE);
  EXPECT_SAME(LaunchAttributeId::ProgrammaticStreamSerialization,
              CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION);
  EXPECT_SAME(LaunchAttributeId::Cooperative, CU_LAUNCH_ATTRIBUTE_COOPERATIVE);
  EXPECT_SAME(LaunchAttributeId::ClusterDimension, CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION);
  EXPECT_SAME(Result::NotReady, CUDA_ERROR_NOT_READY);
  EXPECT_SAME(Result::PeerAccessAlreadyEnabled, CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED);
  EXPECT_SAME(Result::StreamCaptureImplicit, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
  EXPECT_SAME(DeviceAttribute::MemoryClockRate, CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE);
  EXPECT_SAME(DeviceAttribute::GlobalMemoryBusWidth, CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH);
  EXPECT_SAME(DeviceAttribute::L2CacheSize, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE);
  EXPECT_SAME(DeviceAttribute::ManagedMemory, CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY);
  EXPECT_SAME(DeviceAttribute::ConcurrentManagedAccess,
              CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS);
  EXPECT_SAME(DeviceAttribute::VirtualMemorySupported,
              CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED);
  EXPECT_SAME(PoolAttribute::ReservedCurrent, CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT);
  EXPECT_SAME(PoolAttribute::UsedCurrent, CU_MEMPOOL_ATTR_USED_MEM_CURRENT);
  EXPECT_SAME(LoadingMode::Eager, CU_MODULE_EAGER_LOADING);
  EXPECT_SAME(LoadingMode::Lazy, CU_MODULE_LAZY_LOADING);
  EXPECT_SAME(CaptureStatus::None, CU_STREAM_CAPTURE_STATUS_NONE);
  EXPECT_SAME(CaptureStatus::Active, CU_STREAM_CAPTURE_STATUS_ACTIVE);
  EXPECT_SAME(CaptureStatus::Invalidated, CU_STREAM_CAPTURE_STATUS_INVALIDATED);
  EXPECT_SAME(HostAllocPortable, CU_MEMHOSTALLOC_PORTABLE);
  EXPECT_SAME(AttachGlobal, CU_MEM_ATTACH_GLOBAL);
  EXPECT_SAME(AccessReadWrite, CU_MEM_ACCESS_FLAGS_PROT_READWRITE);
  EXPECT_SAME(MemoryTypeUnified, CU_MEMORYTYPE_UNIFIED);
  EXPECT_SAME(StreamPerThread, toAddress(CU_STREAM_PER_THREAD));
#if CUDA_VERSION >= 12080
  EXPECT_SAME(Result::Contained, CUDA_ERROR_CONTAINED);
  EXPECT_SAME(Result::TensorMemoryLeak, CUDA_ERROR_TENSOR_MEMORY_LEAK);
#endif
  EXPECT_SAME(StreamNonBlocking, CU_STREAM_NON_BLOCKING);
  EXPECT_SAME(EventDisableTiming, CU_EVENT_DISABLE_TIMING);
  EXPECT_SAME(HostAllocDeviceMap, CU_MEMHOSTALLOC_DEVICEMAP);
  EXPECT_SAME(AllocationTypePinned, CU_MEM_ALLOCATION_TYPE_PINNED);
  EXPECT_SAME(LocationTypeDevice, CU_MEM_LOCATION_TYPE_DEVICE);
}

TEST(Declarations, Layouts) {
  EXPECT_EQ(sizeof(PoolProperties), sizeof(CUmemPoolProps));
  EXPECT_EQ(offsetof(PoolProperties, LocationType), offsetof(CUmemPoolProps, location.type));
  EXPECT_EQ(offsetof(PoolProperties, LocationId), offsetof(CUmemPoolProps, location.id));
  EXPECT_EQ(sizeof(PhysicalProperties), sizeof(CUmemAllocationProp));
  EXPECT_EQ(offsetof(PhysicalProperties, LocationId), offsetof(CUmemAllocationProp, location.id));
  EXPECT_EQ(sizeof(AccessDescription), sizeof(CUmemAccessDesc));
  EXPECT_EQ(offsetof(AccessDescription, Flags), offsetof(CUmemAccessDesc, flags));
  EXPECT_EQ(sizeof(Copy2d), sizeof(CUDA_MEMCPY2D));
  EXPECT_EQ(offsetof(Copy2d, From.MemoryType), offsetof(CUDA_MEMCPY2D, srcMemoryType));
  EXPECT_EQ(offsetof(Copy2d, To.Memory), offsetof(CUDA_MEMCPY2D, dstDevice));
  EXPECT_EQ(offsetof(Copy2d, To.Pitch), offsetof(CUDA_MEMCPY2D, dstPitch));
  EXPECT_EQ(offsetof(Copy2d, Rows), offsetof(CUDA_MEMCPY2D, Height));
  EXPECT_EQ(sizeof(LaunchAttribute), sizeof(CUlaunchAttribute));
  EXPECT_EQ(offsetof(LaunchAttribute, Value), offsetof(CUlaunchAttribute, value));
  EXPECT_EQ(sizeof(LaunchConfig), sizeof(CUlaunchConfig));
  EXPECT_EQ(offsetof(LaunchConfig, Block), offsetof(CUlaunchConfig, blockDimX));
  EXPECT_EQ(offsetof(LaunchConfig, SharedBytes), offsetof(CUlaunchConfig, sharedMemBytes));
  EXPECT_EQ(offsetof(LaunchConfig, Stream), offsetof(CUlaunchConfig, hStream));
  EXPECT_EQ(offsetof(LaunchConfig, Attributes), offsetof(CUlaunchConfig, attrs));
  EXPECT_EQ(offsetof(LaunchConfig, AttributeCount), offsetof(CUlaunchConfig, numAttrs));
}

/// Equal, but that handles, structs and enumerations have other names.
template <class Ours, class Theirs> constexpr bool alike() {
  if constexpr (std::is_pointer_v<Ours> && std::is_pointer_v<Theirs>)
    return alike<std::remove_pointer_t<Ours>, std::remove_pointer_t<Theirs>>();
  else if constexpr (std::is_enum_v<Theirs>)
    return sizeof(Ours) == sizeof(Theirs) && !std::is_pointer_v<Ours>;
  else
    return std::is_same_v<Ours, Theirs> ||
           (std::is_class_v<Theirs> && (std::is_class_v<Ours> || std::is_void_v<Ours>));
}

template <class... Ours, class... Theirs> bool alike(Result (*)(Ours...), CUresult (*)(Theirs...)) {
  return (alike<Ours, Theirs>() && ...);
}

#define SPELL(Name) #Name

// The header turns a name into that of the symbol with a macro.
TEST(Declarations, Functions) {
#define CXO_CUDA_FUNCTION(Name, Suffix, Parameters)                                                \
  EXPECT_STREQ(#Name #Suffix, SPELL(Name));                                                        \
  EXPECT_TRUE(alike(static_cast<std::add_pointer_t<Result Parameters>>(nullptr),                   \
                    static_cast<decltype(&::Name)>(nullptr)))                                      \
      << #Name;
#if CUDA_VERSION < 12040
#define CXO_CUDA_OPTIONAL(Name, Suffix, Parameters)
#endif
#include "runtime/cuda/Functions.def"
}

} // namespace
} // namespace cxo::rt::cuda

#else
TEST(Declarations, Constants) { GTEST_SKIP() << "cuda.h is not installed"; }
#endif
