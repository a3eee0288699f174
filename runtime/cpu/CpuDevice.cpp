#include "runtime/cpu/CpuDevice.h"

#include "runtime/Fault.h"
#include "runtime/cpu/CpuStream.h"
#include "runtime/cpu/Workers.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <utility>

#include <pthread.h>
#include <sys/mman.h>
#include <sys/sysinfo.h>
#include <unistd.h>

namespace cxo::rt::cpu {
namespace {

/// As many as an H100 or H200 holds at once.
constexpr std::uint64_t MaxCooperativeThreads = std::uint64_t{132} * 2048;
/// Stack for the runtime's own calls, `printf` being the deepest, and for signal handlers.
constexpr std::size_t RuntimeStackBytes = std::size_t{96} << 10;

Properties describe() {
  struct sysinfo System = {};
  ::sysinfo(&System);
  Properties Info;
  Info.Name = "CPU";
  Info.Id = "cpu";
  Info.Multiprocessors = usableCores();
  Info.MemoryBytes = (System.totalram + System.totalswap) * System.mem_unit;
  Info.L2Bytes = std::max(::sysconf(_SC_LEVEL2_CACHE_SIZE), 0L);
  Info.Max.StackBytes = std::size_t{64} << 20;
  Info.DefaultStackBytes = std::size_t{64} << 10;
  Info.DefaultHeapBytes = std::min(Info.MemoryBytes / 2, std::size_t{1} << 30);
  return Info;
}

class CpuModule final : public Module {
public:
  using Module::Module;
  void *addressOf(const abi::Variable &Variable) override { return Variable.Cpu; }
  void check(const Launch &Work) override;

  /// Much as on a GPU, within what a cooperative launch takes.
  unsigned occupancy(std::uint64_t, dim3 Block, std::uint32_t) override {
    const std::uint64_t Threads =
        std::min<std::uint64_t>(2048, MaxCooperativeThreads / Owner.Info.Multiprocessors);
    return std::clamp<std::uint64_t>(Threads / volume(Block), 1, 32);
  }
};

void CpuModule::check(const Launch &Work) {
  const abi::Kernel &Kernel = Work.Kernel;
  if (Kernel.CpuLacks)
    refuse(error_kind::unsupported, Kernel.Name, "it uses ", Kernel.CpuLacks,
           ", which the CPU device lacks; run it on a GPU");
  if (!Kernel.Cpu)
    refuse(error_kind::unsupported, Kernel.Name, Work.Code.Image.File,
           " was not built for the CPU device; add 'cpu' to its architectures");
  if (Work.Cooperative && volume(Work.Grid) > MaxCooperativeThreads / volume(Work.Block))
    refuse(error_kind::invalid_launch, Kernel.Name, "a cooperative launch on cpu takes up to ",
           MaxCooperativeThreads, " threads, and the grid is ", Work.Grid, " and the block ",
           Work.Block);
}

class MappedRange final : public Reservation {
public:
  explicit MappedRange(std::size_t Size)
      : Start(::mmap(nullptr, Size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)), Size(Size) {
    if (Start == MAP_FAILED)
      fail(error_kind::out_of_memory, "out of memory on cpu: no addresses for ", Bytes{Size});
  }
  ~MappedRange() override { ::munmap(Start, Size); }

  void *data() const override { return Start; }
  void commit(std::size_t Wanted) override {
    if (::mprotect(Start, Wanted, PROT_READ | PROT_WRITE) != 0)
      fail(error_kind::out_of_memory, "out of memory on cpu: no room for ", Bytes{Wanted});
  }

private:
  void *Start;
  std::size_t Size;
};

/// The sanitizer knows only memory that it has allocated, so it gets all at once, up to a limit.
class MonitoredRange final : public Reservation {
public:
  static constexpr std::size_t MostBytes = std::size_t{256} << 20;

  explicit MonitoredRange(std::shared_ptr<void> Memory) : Memory(std::move(Memory)) {}

  void *data() const override { return Memory.get(); }
  void commit(std::size_t Wanted) override {
    if (Wanted > MostBytes)
      fail(error_kind::out_of_memory, "out of memory on cpu: under the sanitizer a buffer grows ",
           "to at most ", Bytes{MostBytes}, ", not ", Bytes{Wanted});
  }

private:
  std::shared_ptr<void> Memory;
};

} // namespace

CpuDevice::CpuDevice() : Device(describe()), Team(new Workers(nullptr)) {
  static std::mutex &Held = StreamsLock;
  ::pthread_atfork([] { Held.lock(); }, [] { Held.unlock(); }, [] { Held.unlock(); });
}

void CpuDevice::afterFork() noexcept {
  Device::afterFork();
  Team = new Workers(Team); // NOLINT(bugprone-unhandled-exception-at-new): nobody could catch it
  for (const auto &Live : Streams)
    static_cast<CpuStream &>(*Live).afterFork();
}

void *CpuDevice::allocate(std::size_t Size, bool Forever) {
  void *Memory = nullptr;
  if (Monitor *Watcher = Slot.Installed)
    Memory = Watcher->allocate(Size, Forever);
  else if (::posix_memalign(&Memory, detail::buffer_alignment, Size) != 0)
    Memory = nullptr;
  if (!Memory)
    fail(error_kind::out_of_memory, "out of memory on cpu: no room for ", Bytes{Size});
  return Memory;
}

void CpuDevice::release(void *Memory) noexcept {
  if (Monitor *Watcher = Slot.Installed; !Watcher || !Watcher->release(Memory))
    std::free(Memory);
}

std::shared_ptr<void> CpuDevice::allocateShared(std::size_t Size) {
  Slot.DeviceUsed = true;
  return {allocate(Size, false), [this](void *Memory) { release(Memory); }};
}

std::shared_ptr<void> CpuDevice::allocateHost(std::size_t Size, MemoryKind) {
  std::shared_ptr<void> Memory = allocateShared(Size);
  // The host writes it without saying so.
  wrote(Memory.get(), Size);
  return Memory;
}

std::shared_ptr<Reservation> CpuDevice::reserve(std::size_t Size) {
  if (!Slot.Installed)
    return std::make_shared<MappedRange>(Size);
  return std::make_shared<MonitoredRange>(
      allocateShared(std::min(Size, MonitoredRange::MostBytes)));
}

std::size_t CpuDevice::freeBytes() {
  struct sysinfo System = {};
  ::sysinfo(&System);
  return (System.freeram + System.freeswap) * System.mem_unit;
}

void CpuDevice::write(void *To, const void *From, std::size_t Size) {
  std::memcpy(To, From, Size);
  wrote(To, Size);
}

void CpuDevice::read(void *To, const void *From, std::size_t Size) { std::memcpy(To, From, Size); }

void CpuDevice::wrote(const void *To, std::size_t Size) {
  if (Monitor *Watcher = Slot.Installed)
    Watcher->hostWrote(To, Size);
}

std::optional<ErrorInfo> CpuDevice::run(const Launch &Work) {
  const bool Waits = Work.Flags & detail::waits;
  const dim3 GroupDim = !Waits ? dim3() : Work.Cooperative ? Work.Grid : Work.Cluster;
  const std::size_t Stack = stackBytes();
  const std::size_t Growth = Work.Flags & detail::unbounded_stack ? Stack : 0;
  Job Shared = {.Work = Work,
                .DeviceHeap = DeviceHeap,
                .StackBytes = static_cast<std::uint32_t>(Stack),
                .FiberBytes =
                    std::size_t{2} * Work.Kernel.CpuStackBytes + Growth + RuntimeStackBytes,
                .GroupDim = GroupDim,
                .Groups = volume(Work.Grid) / volume(GroupDim),
                .Schedulers = Team->size(),
                .Id = ++Launches};
  if (Monitor *Watcher = Slot.Installed)
    Watcher->run(Shared);
  else
    Team->run(Shared);
  if (Shared.Failure)
    Shared.Failure->Id = newFaultId();
  return std::move(Shared.Failure);
}

std::unique_ptr<Stream> CpuDevice::makeStream(unsigned) {
  Slot.DeviceUsed = true;
  return std::make_unique<CpuStream>(*this);
}

std::unique_ptr<Module> CpuDevice::makeModule(abi::Image &Image) {
  return std::make_unique<CpuModule>(*this, Image);
}

std::size_t CpuDevice::makeHeap(std::size_t Size, bool) {
  DeviceHeap.setLimit(Size);
  return Size;
}

} // namespace cxo::rt::cpu
