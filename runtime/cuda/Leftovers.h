// What no work uses any more, but the driver frees only by waiting for the whole GPU and holding up
// every launch meanwhile: pinned, managed and mapped memory, and modules. A thread frees these once
// the GPUs have nothing to do.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <functional>
#include <list>
#include <mutex>
#include <optional>
#include <thread>

namespace cxo::rt::cuda {

class CudaDevice;

/// It must never be destroyed.
class Leftovers {
public:
  struct Item {
    std::size_t Size;
    /// Is called with the context current, unless the device has stopped working.
    std::function<void()> Free;
    /// Set for pinned memory, which stays a while for `takePinned`.
    void *Pinned = nullptr;
    std::chrono::steady_clock::time_point Due = {};
  };

  /// While one lives, nothing is freed unless memory is short.
  class Pause {
  public:
    explicit Pause(Leftovers &Paused);
    Pause(const Pause &) = delete;
    Pause &operator=(const Pause &) = delete;
    ~Pause() { --Paused.Pauses; }

  private:
    Leftovers &Paused;
  };

  explicit Leftovers(CudaDevice &Gpu) : Gpu(Gpu) {}

  /// Frees all at once if that is too much to hold. No device's `StreamsLock` may be held.
  void add(Item Unused) noexcept;
  /// A block of that size, or a little more.
  std::optional<Item> takePinned(std::size_t Size);
  /// Frees all, whatever the GPUs are doing.
  void flush() noexcept;
  /// The same, and ends the thread. From then on `add` frees at once.
  void stop() noexcept;

private:
  void run();
  /// These two need `Freeing` held.
  bool isQuiet() const;
  void freeDue(std::chrono::steady_clock::time_point By) noexcept;

  CudaDevice &Gpu;
  /// Held while items are freed, so that `flush` waits for those that the thread has taken.
  std::mutex Freeing;
  /// Rises only under `Freeing`.
  std::atomic<unsigned> Pauses = 0;

  std::mutex Lock;
  std::condition_variable Changed;
  std::list<Item> Items;
  std::size_t Weight = 0;
  bool Stopped = false;
  std::thread Thread;
};

} // namespace cxo::rt::cuda
