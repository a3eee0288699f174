// A function of the user's that a stream runs.
#pragma once

#include "runtime/PerThread.h"

#include <memory>
#include <vector>

namespace cxo::rt {

class HostCall {
public:
  using Function = void (*)(void *Closure) noexcept;

  /// Takes over the closure.
  HostCall(Function Run, void *Closure, Function Destroy) noexcept
      : Run(Run), Closure(Closure, Destroy) {}

  void run() noexcept;

  /// The one that this thread is running, or null. The driver's thread must not call the driver.
  static HostCall *current() noexcept { return perThread().Call; }
  /// Throws if there is one.
  static void refuseWithin() {
    if (current()) [[unlikely]]
      refuse();
  }

  /// Holds what the function drops until this is destroyed, which is on another thread.
  void keep(std::shared_ptr<const void> Dropped) { Kept.push_back(std::move(Dropped)); }

private:
  [[noreturn]] static void refuse();

  Function Run;
  std::unique_ptr<void, Function> Closure;
  std::vector<std::shared_ptr<const void>> Kept;
};

} // namespace cxo::rt
