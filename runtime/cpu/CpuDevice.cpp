#include "runtime/cpu/CpuDevice.h"

#include "runtime/Fault.h"
#include "runtime/HostCall.h"
#include "runtime/cpu/Monitor.h"
#include "runtime/cpu/Scheduler.h"
#include "runtime/cpu/ThreadPool.h"

#include <algorithm>
#include <chrono>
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

  void read(void *To, const void *From, std::size_t Size) override { std::memcpy(To, From, Size); }

  std::shared_ptr<void> allocateHost(std::size_t Size, MemoryKind) override {
    std::shared_ptr<void> Memory = allocateShared(Size);
    // The host writes it without saying so.
    wrote(Memory.get(), Size);
    return Memory;
  }

  std::shared_ptr<Reservation> reserve(std::size_t Size) override {
    if (!Slot.Installed)
      return std::make_shared<MappedRange>(Size);
    return std::make_shared<MonitoredRange>(
        allocateShared(std::min(Size, MonitoredRange::MostBytes)));
  }

  std::size_t freeBytes() override {
    struct sysinfo System = {};
    ::sysinfo(&System);
    return (System.freeram + System.freeswap) * System.mem_unit;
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
    if (Shared.Failure)
      Shared.Failure->Id = newFaultId();
    return std::move(Shared.Failure);
  }

  MonitorSlot Slot;

private:
  std::shared_ptr<void> allocateShared(std::size_t Size) {
    Slot.DeviceUsed = true;
    return {allocate(Size, false), [this](void *Memory) { release(Memory); }};
  }

  std::unique_ptr<Stream> makeStream(unsigned Priority) override;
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

class CpuEvent final : public Event {
public:
  CpuEvent(Device &Owner, bool Timed, std::optional<ErrorInfo> Fault)
      : Event(Owner, Timed), Fault(std::move(Fault)) {}

  bool ready() override { return true; }
  void wait() override {}
  std::optional<ErrorInfo> fault() override { return Fault; }
  double secondsSince(Event &Start) override {
    return std::chrono::duration<double>(Time - static_cast<CpuEvent &>(Start).Time).count();
  }

private:
  std::chrono::steady_clock::time_point Time = std::chrono::steady_clock::now();
  std::optional<ErrorInfo> Fault;
};

class CpuStream final : public Stream {
public:
  using Stream::Stream;

  void *allocate(std::size_t Size) override { return device().allocate(Size, false); }

  void fill(void *To, std::span<const std::byte> Element, std::size_t Count) override {
    const std::scoped_lock Guard(Turn);
    const std::size_t Size = Element.size() * Count;
    auto *First = static_cast<std::byte *>(To);
    if (Element.size() == 1) {
      std::memset(To, static_cast<int>(Element[0]), Size);
    } else {
      std::memmove(To, Element.data(), Element.size());
      for (std::size_t Done = Element.size(); Done < Size; Done *= 2)
        std::memcpy(First + Done, First, std::min(Done, Size - Done));
    }
    device().wrote(To, Size);
  }

  void copy(const Transfer &Work) override {
    const std::scoped_lock Guard(Turn);
    for (std::size_t Row = 0; Row < Work.Rows; ++Row)
      Owner.write(static_cast<char *>(Work.To) + Row * Work.ToPitch,
                  static_cast<const char *>(Work.From) + Row * Work.FromPitch, Work.Width);
  }

  void launch(const Launch &Work) override {
    Work.Code.check(Work);
    const std::scoped_lock Guard(Turn);
    if (!Pending)
      Pending = device().run(Work);
  }

  void call(std::shared_ptr<HostCall> Function) override {
    const std::scoped_lock Guard(Turn);
    if (!Pending)
      Function->run();
  }

  std::shared_ptr<Event> record(bool Timed) override {
    const std::scoped_lock Guard(Turn);
    return std::make_shared<CpuEvent>(Owner, Timed, Pending);
  }

  void await(const std::shared_ptr<Event> &Awaited) override {
    Awaited->wait();
    const std::scoped_lock Guard(Turn);
    if (!Pending)
      Pending = Awaited->fault();
  }

  void wait() override { const std::scoped_lock Guard(Turn); }

  std::unique_ptr<Stream> lane() override { return std::make_unique<CpuStream>(Owner); }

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

std::unique_ptr<Stream> CpuDevice::makeStream(unsigned) {
  Slot.DeviceUsed = true;
  return std::make_unique<CpuStream>(*this);
}

} // namespace

std::unique_ptr<Device> makeDevice() { return std::make_unique<CpuDevice>(); }

void noteWrite(Device &Cpu, const Transfer &Done) {
  for (std::size_t Row = 0; Row < Done.Rows; ++Row)
    static_cast<CpuDevice &>(Cpu).wrote(static_cast<char *>(Done.To) + Row * Done.ToPitch,
                                        Done.Width);
}

MonitorSlot &monitorSlot(Device &Cpu) { return static_cast<CpuDevice &>(Cpu).Slot; }

} // namespace cxo::rt::cpu
