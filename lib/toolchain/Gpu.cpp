#include "toolchain/Gpu.h"

#include "support/Error.h"
#include "support/Trace.h"

#include "llvm/ADT/ScopeExit.h"

#include <array>
#include <csignal>

#include <dlfcn.h>

using namespace llvm;

namespace cxo {
namespace {

// From cuda.h, which cxo builds without.
constexpr int ErrorStubLibrary = 34;
constexpr int ErrorNoDevice = 100;
constexpr int AttributeCapabilityMajor = 75;
constexpr int AttributeCapabilityMinor = 76;

/// Calls the driver by name and remembers the first failure, after which calls do nothing.
class DriverCalls {
public:
  explicit DriverCalls(void *Library) : Library(Library) {}

  template <class... Types> void call(const char *Name, Types... Args) {
    if (failed())
      return;
    auto *Function = find<Types...>(Name);
    Status = Function ? Function(Args...) : Missing;
    LastCall = Name;
  }

  int status() const { return Status; }
  bool failed() const { return Status != 0; }

  Error error() const {
    const char *Name = Status == Missing ? "no such function" : "an unknown error";
    const char *Known = nullptr;
    if (auto *GetName = find<int, const char **>("cuGetErrorName"))
      if (GetName(Status, &Known) == 0 && Known)
        Name = Known;
    return failure("the CUDA driver failed: " + Twine(LastCall) + " gave " + Name + " (" +
                   Twine(Status) + ")\nhelp: check the driver with 'nvidia-smi', or build " +
                   "without asking it: '--arch sm_90,cpu'");
  }

private:
  static constexpr int Missing = -1;

  template <class... Types> using Entry = int (*)(Types...);

  template <class... Types> Entry<Types...> find(const char *Name) const {
    return reinterpret_cast<Entry<Types...>>(::dlsym(Library, Name));
  }

  void *Library;
  const char *LastCall = "";
  int Status = 0;
};

Gpu describeGpu(DriverCalls &Calls, int Ordinal) {
  int Device = 0, Major = 0, Minor = 0;
  std::array<char, 256> Name = {};
  Calls.call("cuDeviceGet", &Device, Ordinal);
  Calls.call("cuDeviceGetName", Name.data(), static_cast<int>(Name.size() - 1), Device);
  Calls.call("cuDeviceGetAttribute", &Major, AttributeCapabilityMajor, Device);
  Calls.call("cuDeviceGetAttribute", &Minor, AttributeCapabilityMinor, Device);
  return {Name.data(), static_cast<unsigned>(Major * 10 + Minor)};
}

} // namespace

Expected<std::optional<CudaDriver>> queryCudaDriver() {
  // Never closed: an initialised driver has threads of its own.
  void *Library = ::dlopen("libcuda.so.1", RTLD_LAZY | RTLD_LOCAL);
  if (!Library) {
    trace(Twine("no CUDA driver: ") + ::dlerror());
    return std::nullopt;
  }

  // The driver's threads inherit this mask, which leaves Ctrl-C to the thread that waits for it.
  sigset_t Stops, Before;
  sigemptyset(&Stops);
  for (int Number : {SIGHUP, SIGINT, SIGTERM})
    sigaddset(&Stops, Number);
  pthread_sigmask(SIG_BLOCK, &Stops, &Before);
  scope_exit Unblock([&] { pthread_sigmask(SIG_SETMASK, &Before, nullptr); });

  DriverCalls Calls(Library);
  int Version = 0, Count = 0;
  Calls.call("cuDriverGetVersion", &Version);
  Calls.call("cuInit", 0U);
  Calls.call("cuDeviceGetCount", &Count);
  if (Calls.status() == ErrorStubLibrary)
    return std::nullopt;

  CudaDriver Driver{VersionTuple(Version / 1000, Version % 1000 / 10), {}};
  for (int Ordinal = 0; Ordinal < Count; ++Ordinal)
    Driver.Gpus.push_back(describeGpu(Calls, Ordinal));
  if (Calls.failed() && Calls.status() != ErrorNoDevice)
    return Calls.error();
  return Driver;
}

} // namespace cxo
