// Every executable and shared library has a hidden copy of the runtime's code, and all copies of
// one version work on one `Runtime`. They find it through the only symbol that they export. That
// symbol is a GNU unique one, so that even libraries opened with RTLD_LOCAL agree on it.
//
// Nothing here is ever destroyed, so the destructors of static objects may use it.
#include "runtime/Runtime.h"

#include "runtime/Elf.h"
#include "runtime/Fault.h"
#include "runtime/Fork.h"
#include "runtime/HostCall.h"
#include "runtime/Memory.h"
#include "runtime/PerThread.h"
#include "runtime/Profiler.h"
#include "runtime/cpu/CpuDevice.h"
#include "runtime/cuda/CudaDevice.h"

#include <charconv>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <string_view>
#include <tuple>

#include <pthread.h>

namespace cxo::rt {

/// A list with one entry for each version of cxo in the process. This layout is fixed for ever.
struct Registration {
  Registration *Next;
  const char *Version;
  void *State;
};

} // namespace cxo::rt

// Clang has no attribute for a unique symbol.
asm(R"(
  .pushsection .bss
  .globl cxo_runtime_v1
  .type cxo_runtime_v1, %gnu_unique_object
  .size cxo_runtime_v1, 8
  .balign 8
cxo_runtime_v1:
  .zero 8
  .popsection
)");
extern "C" [[gnu::visibility("default")]] cxo::rt::Registration *cxo_runtime_v1;

namespace cxo::rt {
namespace {

PerThread &ownPerThread() {
  thread_local PerThread Own;
  return Own;
}

struct Runtime {
  PerThread &(*const OfThread)() = ownPerThread;
  std::recursive_mutex Lock;
  std::atomic<Device *> Default = nullptr, Newest = nullptr;
  std::unique_ptr<Device> Cpu;
  std::unique_ptr<cuda::Driver> Driver;
  std::map<unsigned, std::unique_ptr<Device>> Gpus;
  BlockTable Blocks;
  ToldFaults Told;
  void *Schedulers = nullptr;
  const std::unique_ptr<Profiler> Profile = Profiler::fromEnvironment();
};

/// A child may use buffers and the CPU device, whatever its parent's other threads were doing.
void watchForks(Runtime &Fresh) {
  static Runtime &State = Fresh;
  const auto InChild = [] {
    State.Blocks.Lock.unlock();
    reopenAfterFork(State.Lock);
    for (Device *Each = State.Newest; Each; Each = Each->Older)
      Each->afterFork();
  };
  ::pthread_atfork([] { State.Blocks.Lock.lock(); }, [] { State.Blocks.Lock.unlock(); }, InChild);
}

Runtime &joinRuntime() {
  auto Fresh = std::make_unique<Runtime>();
  const std::atomic_ref Head(cxo_runtime_v1);
  auto Entry =
      std::make_unique<Registration>(Registration{Head.load(), thisRelease(), Fresh.get()});
  // Threads, virtual tables and exit handlers will point into this copy of the code.
  pinFileAt(Entry->Version);
  do {
    for (const Registration *Other = Entry->Next; Other; Other = Other->Next)
      if (std::string_view(Other->Version) == Entry->Version)
        return *static_cast<Runtime *>(Other->State);
  } while (!Head.compare_exchange_weak(Entry->Next, Entry.get()));
  std::ignore = Entry.release();

  watchForks(*Fresh);
  return *Fresh.release();
}

Runtime &runtime() {
  static Runtime &Shared = joinRuntime();
  return Shared;
}

void finishAtExit() {
  for (Device *Each = newestDevice(); Each; Each = Each->Older)
    Each->finish();
  if (Profiler *Watching = profiler())
    Watching->report();
}

/// Handlers run in reverse, so one that is added after a device was made runs before the driver's.
std::unique_ptr<Device> watchExit(std::unique_ptr<Device> Made) {
  std::atexit(finishAtExit);
  Made->Profile = profiler();
  Made->Older = runtime().Newest;
  runtime().Newest = Made.get();
  return Made;
}

const cuda::Driver &driver() {
  Runtime &State = runtime();
  if (!State.Driver)
    State.Driver = cuda::loadDriver();
  return *State.Driver;
}

Device &namedDevice(std::string_view Name) {
  if (Name == "cpu")
    return cpuDevice();
  if (Name == "cuda")
    return cudaDevice(0);
  if (constexpr std::string_view Prefix = "cuda:"; Name.starts_with(Prefix)) {
    unsigned Ordinal = 0;
    const char *End = Name.data() + Name.size();
    const auto Parsed = std::from_chars(Name.data() + Prefix.size(), End, Ordinal);
    if (Parsed.ec == std::errc() && Parsed.ptr == End)
      return cudaDevice(Ordinal);
  }
  fail(error_kind::invalid_argument, "CXO_DEVICE is '", Name,
       "', and must be 'cpu', 'cuda' or 'cuda:N'");
}

Device &chooseDevice() {
  if (const char *Name = std::getenv("CXO_DEVICE"); Name && *Name)
    return namedDevice(Name);
  if (driver().GpuCount > 0)
    return cudaDevice(0);
  std::fprintf(stderr, "cxo: %s, so kernels run on the CPU (CXO_DEVICE=cpu hides this note)\n",
               driver().WhyNoGpu);
  return cpuDevice();
}

} // namespace

Device &cpuDevice() {
  Runtime &State = runtime();
  const std::scoped_lock Guard(State.Lock);
  if (!State.Cpu)
    State.Cpu = watchExit(std::make_unique<cpu::CpuDevice>());
  return *State.Cpu;
}

Device &cudaDevice(unsigned Ordinal) {
  HostCall::refuseWithin();
  Runtime &State = runtime();
  const std::scoped_lock Guard(State.Lock);
  if (const auto Known = State.Gpus.find(Ordinal); Known != State.Gpus.end())
    return *Known->second;

  const unsigned Count = driver().GpuCount;
  if (Count == 0)
    fail(error_kind::unsupported, "cannot use cuda:", Ordinal, ": ", driver().WhyNoGpu);
  if (Ordinal >= Count)
    fail(error_kind::unsupported, "cannot use cuda:", Ordinal,
         ": the last GPU is cuda:", Count - 1);
  return *State.Gpus.emplace(Ordinal, watchExit(cuda::makeDevice(driver(), Ordinal))).first->second;
}

unsigned gpuCount() {
  const std::scoped_lock Guard(runtime().Lock);
  return driver().GpuCount;
}

PerThread &perThread() { return runtime().OfThread(); }
Device *newestDevice() { return runtime().Newest; }
Profiler *profiler() { return runtime().Profile.get(); }
BlockTable &blocks() { return runtime().Blocks; }
ToldFaults &toldFaults() { return runtime().Told; }

void *schedulerState(void *(*Make)()) {
  Runtime &State = runtime();
  const std::scoped_lock Guard(State.Lock);
  if (!State.Schedulers)
    State.Schedulers = Make();
  return State.Schedulers;
}

Device &defaultDevice() {
  Runtime &State = runtime();
  if (!State.Default) {
    const std::scoped_lock Guard(State.Lock);
    if (!State.Default)
      State.Default = &chooseDevice();
  }
  return *State.Default;
}

} // namespace cxo::rt
