// An event on a GPU.
#pragma once

#include "runtime/cuda/CudaDevice.h"

namespace cxo::rt::cuda {

class CudaEvent final : public Event {
public:
  /// Marks the work on a queue, whose `Order` must be held.
  CudaEvent(CudaDevice &Gpu, std::shared_ptr<Queue> On, bool Timed, bool Captured);
  ~CudaEvent() override;

  bool ready() override;
  void wait() override;
  std::optional<ErrorInfo> fault() override { return History.fault(); }
  double secondsSince(Event &Start) override;

  EventHandle handle() const { return Handle; }
  /// Whether it has been seen to be ready.
  bool isDone() const { return Done; }

  /// Set once, by the stream that records it.
  FaultHistory History;
  /// Whether it is an edge of a graph, and so never happens.
  const bool Captured;

private:
  void refuseIfCaptured() const;
  void markDone();

  CudaDevice &Gpu;
  std::shared_ptr<Queue> On;
  /// `Queue::Queued` when it was recorded.
  std::uint64_t Covers;
  EventHandle Handle;
  std::atomic<bool> Done = false;
};

} // namespace cxo::rt::cuda
