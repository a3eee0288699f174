#include "runtime/cuda/Driver.h"

#include "runtime/Error.h"

#include <cxo/launch.hpp>

#include <string_view>

#include <dlfcn.h>
#include <pthread.h>

namespace cxo::rt::cuda {
namespace {

constexpr const char *LibraryName = "libcuda.so.1";
constexpr int OldestVersion = 12000;
constexpr const char *CpuHint = "; CXO_DEVICE=cpu runs kernels without it";

Driver *Started = nullptr;

/// Returns the name of a function that the library lacks, or null.
const char *findFunctions(Driver &Api, void *Library) {
  const char *Missing = nullptr;
  auto Find = [&]<class Function>(Function &Slot, const char *Symbol) {
    Slot = reinterpret_cast<Function>(::dlsym(Library, Symbol));
    if (!Slot && !Missing)
      Missing = Symbol;
  };
#define CXO_CUDA_FUNCTION(Name, Suffix, Parameters) Find(Api.Name, #Name #Suffix);
#define CXO_CUDA_OPTIONAL(Name, Suffix, Parameters)                                                \
  Api.Name = reinterpret_cast<decltype(Api.Name)>(::dlsym(Library, #Name #Suffix));
#include "runtime/cuda/Functions.def"
  return Missing;
}

} // namespace

Result Driver::launch(FunctionHandle Function, const launch_config &Config, bool Early,
                      StreamHandle On, void **Arguments) const {
  const dim3 Grid = Config.grid, Block = Config.block, Cluster = Config.cluster;
  std::array<LaunchAttribute, 3> Attributes = {};
  unsigned Count = 0;
  if (Config.cooperative)
    Attributes[Count++] = {LaunchAttributeId::Cooperative, {1}};
  if (Early)
    Attributes[Count++] = {LaunchAttributeId::ProgrammaticStreamSerialization, {1}};
  if (Cluster != dim3())
    Attributes[Count++] = {LaunchAttributeId::ClusterDimension, {Cluster.x, Cluster.y, Cluster.z}};
  const LaunchConfig Asked = {.Grid = {Grid.x, Grid.y, Grid.z},
                              .Block = {Block.x, Block.y, Block.z},
                              .SharedBytes = static_cast<unsigned>(Config.shared_bytes),
                              .Stream = On,
                              .Attributes = Attributes.data(),
                              .AttributeCount = Count};
  return cuLaunchKernelEx(&Asked, Function, Arguments, nullptr);
}

std::string Driver::describe(Result Error) const {
  const char *Name = nullptr, *Text = nullptr;
  if (cuGetErrorName(Error, &Name) != Result::Success ||
      cuGetErrorString(Error, &Text) != Result::Success || !Name || !Text)
    return concat("CUDA error ", static_cast<int>(Error));
  return concat(Text, " (", Name, ")");
}

std::string Driver::versionName() const { return concat(Version / 1000, ".", Version % 1000 / 10); }

void Driver::check(Result Status, const char *Call) const {
  if (Status != Result::Success)
    fail(Status == Result::OutOfMemory ? error_kind::out_of_memory : error_kind::driver,
         "the CUDA driver failed in ", Call, ": ", describe(Status));
}

std::unique_ptr<Driver> loadDriver() {
  auto Api = std::make_unique<Driver>();
  // Never closed: a started driver has threads of its own.
  void *Library = ::dlopen(LibraryName, RTLD_LAZY | RTLD_LOCAL);
  if (!Library) {
    // Of a library that it found, the loader names the whole path, or what that library needs.
    const std::string_view Why = ::dlerror();
    if (!Why.starts_with(LibraryName))
      fail(error_kind::driver, "cannot load the CUDA driver: ", Why, CpuHint);
    Api->WhyNoGpu = "no NVIDIA driver is installed";
    return Api;
  }

  const char *Missing = findFunctions(*Api, Library);
  if (!Api->cuInit || !Api->cuDriverGetVersion || !Api->cuGetErrorName || !Api->cuGetErrorString)
    fail(error_kind::driver, LibraryName, " is no CUDA driver: it lacks ", Missing, CpuHint);

  const Result Status = Api->cuInit(0);
  if (Status == Result::StubLibrary) {
    Api->WhyNoGpu = "no NVIDIA driver is installed, only the CUDA toolkit's stub of it";
    return Api;
  }
  Api->WhyNoGpu = "the NVIDIA driver finds no GPU";
  if (Status == Result::NoDevice)
    return Api;
  if (Status != Result::Success)
    fail(error_kind::driver, "the CUDA driver failed to start: ", Api->describe(Status), CpuHint);

  Api->check(Api->cuDriverGetVersion(&Api->Version), "cuDriverGetVersion");
  if (Api->Version < OldestVersion)
    fail(error_kind::driver, "the NVIDIA driver is for CUDA ", Api->versionName(),
         ", and cxo needs one for CUDA 12.0 or later", CpuHint);
  if (Missing)
    fail(error_kind::driver, "the CUDA driver lacks ", Missing, CpuHint);

  int Count = 0;
  Api->check(Api->cuDeviceGetCount(&Count), "cuDeviceGetCount");
  Api->GpuCount = Count;
  Started = Api.get();
  ::pthread_atfork(nullptr, nullptr, [] { Started->Forked = true; });
  return Api;
}

bool isFatal(Result Error) {
  switch (Error) {
  case Result::EccUncorrectable:
  case Result::Contained:
  case Result::IllegalAddress:
  case Result::LaunchTimeout:
  case Result::Assert:
  case Result::HardwareStackError:
  case Result::IllegalInstruction:
  case Result::MisalignedAddress:
  case Result::InvalidAddressSpace:
  case Result::InvalidPc:
  case Result::LaunchFailed:
  case Result::TensorMemoryLeak:
  case Result::MpsClientTerminated:
  case Result::ExternalDevice:
    return true;
  default:
    return false;
  }
}

} // namespace cxo::rt::cuda
