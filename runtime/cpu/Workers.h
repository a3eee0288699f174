// The threads of the CPU device, and the schedulers that none of them is using.
#pragma once

#include "runtime/cpu/Scheduler.h"
#include "runtime/cpu/ThreadPool.h"

#include <memory>
#include <mutex>
#include <vector>

namespace cxo::rt::cpu {

/// Like its pool, it must never be destroyed.
class Workers {
public:
  explicit Workers(const Workers *Parents) : Parents(Parents) {}

  unsigned size() const { return Pool.size(); }
  /// Returns when the job has ended.
  void run(Job &Shared);

private:
  class SharedJob;

  std::unique_ptr<Scheduler> borrow();
  void giveBack(std::unique_ptr<Scheduler> Borrowed);

  /// Those from before a fork, kept so that leak checkers find them.
  [[maybe_unused]] const Workers *Parents;
  ThreadPool Pool;
  std::mutex Lock;
  std::vector<std::unique_ptr<Scheduler>> Spare;
};

} // namespace cxo::rt::cpu
