// The interface between the runtime and its back ends, CUDA and the CPU device.
//
// The public API checks its arguments and then calls these classes, so both back ends refuse the
// same mistakes in the same words. Everything here is safe to call from any thread, and reports a
// failure by throwing `cxo::error`.
#pragma once

#include "runtime/Abi.h"
#include "runtime/Error.h"
#include "runtime/Release.h"

#include <cxo/detail/runtime.hpp>
#include <cxo/dim3.hpp>

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace cxo::detail {
struct device_state : rt::Stamped {};
struct stream_state : rt::Stamped {};
} // namespace cxo::detail

namespace cxo::rt {

class Device;
class HostCall;
class Profiler;
class VariableStore;
struct Launch;

/// An image, loaded on one device. It lives as long as the process.
class Module {
public:
  Module(Device &Owner, abi::Image &Image);
  Module(const Module &) = delete;
  Module &operator=(const Module &) = delete;
  virtual ~Module();

  /// The device address of a variable's `Symbol`, or null if the code does not use it.
  virtual void *addressOf(const abi::Variable &Variable) = 0;
  /// Throws what `Stream::launch` would for that kernel and shape. Ignores the arguments.
  virtual void check(const Launch &Work) = 0;
  /// How many blocks of that kernel and shape a multiprocessor holds.
  virtual unsigned occupancy(std::uint64_t KernelIndex, dim3 Block, std::uint32_t SharedBytes) = 0;

  /// `Image::Loaded` starts a list of the image's modules. Runtimes of several versions may walk
  /// it, so these two members stay first.
  Device &Owner;
  Module *Next = nullptr;

  abi::Image &Image;
  /// For each kernel, whether its variables will never need attention again.
  std::vector<std::atomic<bool>> Settled;
};

/// A launch that has passed the checks that all devices share.
struct Launch {
  const detail::kernel_descriptor &Descriptor;
  const abi::Kernel &Kernel;
  Module &Code;
  /// The kernel's `detail::kernel_flag`s on this device.
  std::uint32_t Flags;
  dim3 Grid, Block, Cluster;
  std::uint32_t SharedBytes;
  bool Cooperative;
  /// The address of each argument, and room for `detail::hidden_arguments` more.
  void **Arguments;
  /// The groups of bounds checks that cannot fail: see `abi::Proof`.
  std::uint32_t Proved = 0;
};

constexpr std::uint64_t volume(dim3 Dim) { return std::uint64_t{Dim.x} * Dim.y * Dim.z; }

/// A copy of `Rows` rows of `Width` bytes, neither 0, between places that do not overlap.
struct Transfer {
  void *To;
  const void *From;
  std::size_t Width, Rows = 1;
  /// From the start of one row to the start of the next.
  std::size_t ToPitch = 0, FromPitch = 0;
  /// The GPU in whose own memory each side is known to be, or null.
  Device *ToDevice = nullptr, *FromDevice = nullptr;
};

/// The point after some work of a stream. It never changes.
class Event {
public:
  /// A queue, and a number that rises along it.
  using Position = std::pair<const void *, std::uint64_t>;

  Event(Device &Owner, bool Timed, Position Place = {})
      : Owner(Owner), Timed(Timed), Place(std::move(Place)) {}
  Event(const Event &) = delete;
  Event &operator=(const Event &) = delete;
  virtual ~Event() = default;

  /// These two throw if the device is lost.
  virtual bool ready() = 0;
  virtual void wait() = 0;
  /// Once it is ready: the fault that the work had or came after. Takes it from nobody.
  virtual std::optional<ErrorInfo> fault() = 0;
  /// Both must be timed, ready and of one device.
  virtual double secondsSince(Event &Start) = 0;

  Device &Owner;
  const bool Timed;
  const Position Place;
};

/// Is given an event's fault, or the loss of its device. Must not throw.
using Completion = std::function<void(std::optional<ErrorInfo>)>;

class Stream : public detail::stream_state {
public:
  explicit Stream(Device &Owner) : Owner(Owner) {}
  Stream(const Stream &) = delete;
  Stream &operator=(const Stream &) = delete;
  virtual ~Stream() = default;

  /// At least one byte, aligned to `detail::buffer_alignment`.
  virtual void *allocate(std::size_t Size) = 0;
  /// Writes `Count` copies of the element, at least one. The element is read before this returns.
  virtual void fill(void *To, std::span<const std::byte> Element, std::size_t Count) = 0;
  /// Need not be complete on return.
  virtual void copy(const Transfer &Work) = 0;
  /// Both of these copies come after the queued work and are complete on return.
  virtual void upload(void *To, const void *From, std::size_t Size);
  virtual void download(void *To, const void *From, std::size_t Size);
  /// A hint.
  virtual void prefetch(const void * /*Managed*/, std::size_t /*Size*/, bool /*ToHost*/) {}
  /// Allocates nothing, once the kernel has run in that shape.
  virtual void launch(const Launch &Work) = 0;
  /// Runs it in the stream's order, unless a fault is pending then.
  virtual void call(std::shared_ptr<HostCall> Function) = 0;

  virtual std::shared_ptr<Event> record(bool Timed) = 0;
  /// Puts later work after an event of any device. The event's fault becomes pending here too.
  virtual void await(const std::shared_ptr<Event> &Awaited) = 0;
  /// Waits for the queued work. A fault stays pending.
  virtual void wait() = 0;
  /// Hands over the pending fault, if there is one, and lets kernels run again.
  virtual std::optional<ErrorInfo> takeFault() = 0;

  /// Whether its work now goes into a graph, to run later.
  virtual bool isRecording() { return false; }
  /// The driver's stream. From then on the stream may have work that cxo does not know of.
  virtual void *native();
  /// A stream that shares this one's queue but not its faults. This one must outlive it.
  virtual std::unique_ptr<Stream> lane() = 0;
  /// Deletes it. One that is `Listed` is finished first.
  virtual void close() noexcept;

  /// Waits, and throws the pending fault.
  void sync();
  /// Waits, and prints what nobody is left to catch.
  void finish() noexcept;

  Device &Owner;
  /// Whether the device owns it, and orders releases and drains after its queue.
  bool Listed = false;
};

enum class MemoryKind : std::uint8_t { Device, Pinned, Managed, Growable };

/// Addresses that get their memory later. The destructor frees both at once.
class Reservation {
public:
  virtual ~Reservation() = default;

  virtual void *data() const = 0;
  /// Makes sure that the first `Size` bytes have memory.
  virtual void commit(std::size_t Size) = 0;
};

/// The defaults are those of sm_90, and the CPU device keeps them.
struct Limits {
  dim3 Grid = {0x7fffffff, 65535, 65535};
  dim3 Block = {1024, 1024, 64};
  unsigned BlockThreads = 1024;
  /// Static and dynamic together, for one block.
  std::size_t SharedBytes = std::size_t{227} << 10;
  /// 1 if the device has no clusters.
  unsigned ClusterBlocks = 16;
  std::size_t StackBytes = std::size_t{480} << 10;
};

struct Properties {
  std::string Name;
  /// As CXO_DEVICE spells it.
  std::string Id;
  bool IsGpu = false;
  /// 90 for sm_90, and 0 for the CPU device.
  unsigned Arch = 0;
  unsigned Ordinal = 0;
  unsigned Multiprocessors = 0, ThreadsPerMultiprocessor = 2048;
  std::size_t MemoryBytes = 0;
  /// These two are 0 if they are not known.
  std::size_t L2Bytes = 0;
  double BytesPerSecond = 0;
  Limits Max;
  std::size_t DefaultStackBytes = 0, DefaultHeapBytes = 0;
};

/// Lives as long as the process.
class Device : public detail::device_state {
public:
  explicit Device(Properties Described);
  Device(const Device &) = delete;
  Device &operator=(const Device &) = delete;
  virtual ~Device();

  /// Releases what `Stream::allocate` gave, after the work now queued on all streams.
  virtual void release(void *Memory) noexcept = 0;
  /// Memory that is never released, aligned to `detail::buffer_alignment`.
  virtual void *allocateForever(std::size_t Size) = 0;
  /// Copies to the device, in order with no stream. Complete on return.
  virtual void write(void *To, const void *From, std::size_t Size) = 0;
  virtual void read(void *To, const void *From, std::size_t Size) = 0;
  /// Pinned or managed memory, which is freed as soon as the pointer is dropped.
  virtual std::shared_ptr<void> allocateHost(std::size_t Size, MemoryKind Kind) = 0;
  virtual std::shared_ptr<Reservation> reserve(std::size_t Size) = 0;
  virtual std::size_t freeBytes() = 0;

  /// Whether kernels on `User` can be let into this device's memory, and whether those of another
  /// device have been.
  virtual bool canOpenTo(const Device &User) const { return &User == this; }
  virtual bool isOpenTo(const Device & /*User*/) const { return false; }
  virtual void openTo(Device & /*User*/) {}

  /// Drops the pointer, on any thread, once the work now queued on all streams is done.
  virtual void keepUntilIdle(std::shared_ptr<const void> /*Kept*/) noexcept {}
  /// Calls `Then` exactly once, when an event of this device is ready or the device is lost. That
  /// may be at once, or on a thread that serves the whole device, where all calls are allowed.
  virtual void whenReady(std::shared_ptr<Event> Awaited, Completion Then);

  /// Makes the error for someone who has waited for a fault.
  error report(ErrorInfo Fault);
  /// Prints a fault, unless someone has been told of it.
  void reportUncaught(const ErrorInfo &Fault) noexcept;

  enum class Health : std::uint8_t {
    Working,
    /// Someone has been told so. Faults can still be taken.
    Lost,
    /// The driver has shut down, or belongs to the process that forked this one.
    Gone,
  };
  virtual Health health() noexcept { return Health::Working; }

  Stream *openStream(unsigned Priority = 0) { return list(makeStream(Priority)); }
  /// One that stands for a stream of the driver's.
  virtual Stream *borrowStream(void *Native);
  /// Deletes a listed stream.
  void forget(Stream &Closing) noexcept;
  /// Waits for all streams. Faults stay pending.
  void drain();
  /// Finishes all streams, for the end of the process.
  virtual void finish() noexcept;
  /// For the child, before it returns from `fork`.
  virtual void afterFork() noexcept;

  /// Loads the image on first use.
  Module &moduleOf(abi::Image &Image);
  VariableStore &variables() { return *Variables; }

  std::size_t stackBytes() const { return StackBytes.load(std::memory_order_relaxed); }
  void setStackBytes(std::size_t Size);
  std::size_t heapBytes() const { return HeapBytes.load(std::memory_order_relaxed); }
  void setHeapBytes(std::size_t Size);

  const Properties Info;
  /// The device that was made before this one, or null.
  Device *Older = nullptr;
  /// Null unless the process is being profiled.
  Profiler *Profile = nullptr;
  /// Set once other devices' streams may use its memory.
  std::atomic<bool> SharesMemory = false;

protected:
  Stream *list(std::unique_ptr<Stream> Opened);
  std::vector<std::shared_ptr<Stream>> liveStreams();

  virtual std::unique_ptr<Stream> makeStream(unsigned Priority) = 0;
  virtual std::unique_ptr<Module> makeModule(abi::Image &Image) = 0;
  /// Called once, before the first module that allocates is made. Returns the size that the heap
  /// has, which may differ from `Size` only if the user has not `Chosen` it.
  virtual std::size_t makeHeap(std::size_t Size, bool Chosen) = 0;

  /// Held briefly, never while waiting.
  std::mutex StreamsLock;
  std::vector<std::shared_ptr<Stream>> Streams;

private:
  Module &load(abi::Image &Image);

  /// Guards loading, and the heap's size until that is fixed.
  std::mutex LoadLock;
  bool HeapChosen = false, HeapFixed = false;
  std::atomic<std::size_t> StackBytes, HeapBytes;
  std::unique_ptr<VariableStore> Variables;
};

} // namespace cxo::rt
