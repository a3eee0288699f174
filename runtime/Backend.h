// The interface between the runtime and its back ends, CUDA and the CPU device.
//
// The public API checks its arguments and then calls these classes, so both back ends refuse the
// same mistakes in the same words. Everything here is safe to call from any thread, and reports a
// failure by throwing `cxo::error`.
#pragma once

#include "runtime/Abi.h"
#include "runtime/Error.h"

#include <cxo/detail/runtime.hpp>
#include <cxo/dim3.hpp>

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

namespace cxo::detail {
struct device_state {};
struct stream_state {};
} // namespace cxo::detail

namespace cxo::rt {

class Device;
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

class Stream : public detail::stream_state {
public:
  explicit Stream(Device &Owner) : Owner(Owner) {}
  Stream(const Stream &) = delete;
  Stream &operator=(const Stream &) = delete;
  virtual ~Stream() = default;

  /// At least one byte, aligned to `detail::buffer_alignment`.
  virtual void *allocate(std::size_t Size) = 0;
  virtual void fillZero(void *To, std::size_t Size) = 0;
  /// Both copies come after the queued work and are complete on return.
  virtual void upload(void *To, const void *From, std::size_t Size) = 0;
  virtual void download(void *To, const void *From, std::size_t Size) = 0;
  /// Allocates nothing, once the kernel has run in that shape.
  virtual void launch(const Launch &Work) = 0;
  /// Waits for the queued work. A fault stays pending.
  virtual void wait() = 0;
  /// Hands over the pending fault, if there is one, and lets kernels run again.
  virtual std::optional<ErrorInfo> takeFault() = 0;

  /// Waits, and throws the pending fault.
  void sync();
  /// Waits, and prints what nobody is left to catch.
  void finish() noexcept;

  Device &Owner;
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
  unsigned Multiprocessors = 0;
  std::size_t MemoryBytes = 0;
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

  enum class Health : std::uint8_t {
    Working,
    /// Someone has been told so. Faults can still be taken.
    Lost,
    /// The driver has shut down, or belongs to the process that forked this one.
    Gone,
  };
  virtual Health health() noexcept { return Health::Working; }

  Stream *openStream();
  /// Finishes the stream and deletes it.
  void closeStream(Stream *Closing) noexcept;
  /// Waits for all streams. Faults stay pending.
  void drain();
  /// Finishes all streams, for the end of the process.
  void finish() noexcept;

  /// Loads the image on first use.
  Module &moduleOf(abi::Image &Image);
  VariableStore &variables() { return *Variables; }

  std::size_t stackBytes() const { return StackBytes.load(std::memory_order_relaxed); }
  void setStackBytes(std::size_t Size);
  std::size_t heapBytes() const { return HeapBytes.load(std::memory_order_relaxed); }
  void setHeapBytes(std::size_t Size);

  const Properties Info;

protected:
  virtual std::unique_ptr<Stream> makeStream() = 0;
  virtual std::unique_ptr<Module> makeModule(abi::Image &Image) = 0;
  /// Called once, before the first module that allocates is made. Returns the size that the heap
  /// has, which may differ from `Size` only if the user has not `Chosen` it.
  virtual std::size_t makeHeap(std::size_t Size, bool Chosen) = 0;

  /// Held briefly, never while waiting.
  std::mutex StreamsLock;
  std::vector<std::shared_ptr<Stream>> Streams;

private:
  std::vector<std::shared_ptr<Stream>> liveStreams();
  Module &load(abi::Image &Image);

  /// Guards loading, and the heap's size until that is fixed.
  std::mutex LoadLock;
  bool HeapChosen = false, HeapFixed = false;
  std::atomic<std::size_t> StackBytes, HeapBytes;
  std::unique_ptr<VariableStore> Variables;
};

} // namespace cxo::rt
