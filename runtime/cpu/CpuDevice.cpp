#include "runtime/cpu/CpuDevice.h"

#include "runtime/cpu/Monitor.h"
#include "runtime/cpu/Scheduler.h"
#include "runtime/cpu/ThreadPool.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <utility>

#include <pthread.h>
#include <sys/sysinfo.h>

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
  Info.Max.StackBytes = std::size_t{64} << 20;
  Info.DefaultStackBytes = std::size_t{64} << 10;
  Info.DefaultHeapBytes = std::min(Info.MemoryBytes / 2, std::size_t{1} << 30);
  return Info;
}

/// The threads of the device, and the schedulers that none of them is using.
class Workers {
public:
  explicit Workers(const Workers *Parents) : Parents(Parents) {}

  unsigned size() const { return Pool.size(); }

  void run(Job &Shared) {
    SharedJob Task(*this, Shared);
    if (Shared.Groups > 1 && size() > 1)
      Pool.run(Task);
    else
      Task.work();
  }

private:
  class SharedJob final : public ThreadPool::Task {
  public:
    SharedJob(Workers &Team, Job &Shared) : Team(Team), Shared(Shared) {}

    void work() noexcept override {
      std::unique_ptr<Scheduler> Borrowed = Team.borrow();
      Borrowed->run(Shared);
      const std::scoped_lock Guard(Team.Lock);
      Team.Spare.push_back(std::move(Borrowed));
    }

  private:
    Workers &Team;
    Job &Shared;
  };

  std::unique_ptr<Scheduler> borrow() {
    const std::scoped_lock Guard(Lock);
    if (Spare.empty())
      return std::make_unique<Scheduler>();
    std::unique_ptr<Scheduler> Borrowed = std::move(Spare.back());
    Spare.pop_back();
    return Borrowed;
  }

  /// Those from before a fork, kept so that leak checkers find them.
  [[maybe_unused]] const Workers *Parents;
  ThreadPool Pool;
  std::mutex Lock;
  std::vector<std::unique_ptr<Scheduler>> Spare;
};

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

class CpuDevice final : public Device {
public:
  CpuDevice() : Device(describe()) {
    Instance = this;
    // A child has none of the helper threads, and they may have left their locks held.
    ::pthread_atfork(nullptr, nullptr, [] { Instance->Team = new Workers(Instance->Team); });
  }

  void *allocate(std::size_t Size, bool Forever) {
    void *Memory = nullptr;
    if (Monitor *Watcher = Slot.Installed)
      Memory = Watcher->allocate(Size, Forever);
    else if (::posix_memalign(&Memory, detail::buffer_alignment, Size) != 0)
      Memory = nullptr;
    if (!Memory)
      fail(error_kind::out_of_memory, "out of memory on cpu: no room for ", Bytes{Size});
    return Memory;
  }

  void release(void *Memory) noexcept override {
    if (Monitor *Watcher = Slot.Installed; !Watcher || !Watcher->release(Memory))
      std::free(Memory);
  }

  void *allocateForever(std::size_t Size) override { return allocate(Size, true); }

  void write(void *To, const void *From, std::size_t Size) override {
    std::memcpy(To, From, Size);
    wrote(To, Size);
  }

  /// Everything but a kernel that writes the device's memory must say so.
  void wrote(const void *To, std::size_t Size) {
    if (Monitor *Watcher = Slot.Installed)
      Watcher->hostWrote(To, Size);
  }

  std::optional<ErrorInfo> run(const Launch &Work) {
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
    return std::move(Shared.Failure);
  }

  MonitorSlot Slot;

private:
  std::unique_ptr<Stream> makeStream() override;
  std::unique_ptr<Module> makeModule(abi::Image &Image) override {
    return std::make_unique<CpuModule>(*this, Image);
  }
  std::size_t makeHeap(std::size_t Size, bool) override {
    DeviceHeap.setLimit(Size);
    return Size;
  }

  static inline CpuDevice *Instance = nullptr;
  Workers *Team = new Workers(nullptr);
  Heap DeviceHeap;
  std::atomic<std::uint64_t> Launches = 0;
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

class CpuStream final : public Stream {
public:
  using Stream::Stream;

  void *allocate(std::size_t Size) override { return device().allocate(Size, false); }

  void fillZero(void *To, std::size_t Size) override {
    const std::scoped_lock Guard(Turn);
    std::memset(To, 0, Size);
    device().wrote(To, Size);
  }

  void upload(void *To, const void *From, std::size_t Size) override {
    const std::scoped_lock Guard(Turn);
    Owner.write(To, From, Size);
  }

  void download(void *To, const void *From, std::size_t Size) override {
    const std::scoped_lock Guard(Turn);
    std::memcpy(To, From, Size);
  }

  void launch(const Launch &Work) override {
    Work.Code.check(Work);
    const std::scoped_lock Guard(Turn);
    if (!Pending)
      Pending = device().run(Work);
  }

  void wait() override { const std::scoped_lock Guard(Turn); }

  std::optional<ErrorInfo> takeFault() override {
    const std::scoped_lock Guard(Turn);
    return std::exchange(Pending, std::nullopt);
  }

private:
  CpuDevice &device() const { return static_cast<CpuDevice &>(Owner); }

  /// Held while a piece of work runs.
  std::mutex Turn;
  std::optional<ErrorInfo> Pending;
};

std::unique_ptr<Stream> CpuDevice::makeStream() {
  Slot.DeviceUsed = true;
  return std::make_unique<CpuStream>(*this);
}

} // namespace

std::unique_ptr<Device> makeDevice() { return std::make_unique<CpuDevice>(); }

MonitorSlot &monitorSlot(Device &Cpu) { return static_cast<CpuDevice &>(Cpu).Slot; }

} // namespace cxo::rt::cpu
