// What a `cxo::scheduler` stands for.
#pragma once

#include "runtime/Backend.h"

#include <cxo/scheduler.hpp>

#include <memory>
#include <mutex>
#include <vector>

namespace cxo::rt::async {

class Scheduler final : public detail::counted {
public:
  /// Throws unless there are streams, all on one device.
  Scheduler(std::vector<stream> Streams, detail::counted_ptr Policy);

  static Scheduler &of(const detail::counted_ptr &Handle) {
    return *static_cast<Scheduler *>(Handle.get());
  }

  /// A lane of the stream whose turn it is. The scheduler must outlive it.
  std::unique_ptr<Stream> lane();

  Device &Owner;

private:
  std::vector<stream> Streams;
  const detail::counted_ptr Policy;
  /// Guards the policy.
  std::mutex Lock;
  std::atomic<std::size_t> Turn = 0;
};

detail::counted_ptr defaultScheduler();
/// The device's own.
detail::counted_ptr schedulerOf(Device &Owner);

} // namespace cxo::rt::async
