// Points in a stream's work.
#pragma once

#include <cxo/detail/runtime.hpp>

namespace cxo {

// Stands for the work that was queued on a stream when `stream::record` made it. It never changes,
// is cheap to copy, may outlive its stream, and is safe to use from any thread.
class event {
public:
  // Stands for no work, like an event that was moved from.
  event() = default;

  event(const event &other) noexcept;
  event(event &&other) noexcept : state_(other.state_) { other.state_ = nullptr; }
  event &operator=(event other) noexcept;
  ~event();

  // Whether the work has ended, with or without a fault. Does not wait.
  [[nodiscard]] bool ready() const;

  // Waits for the work. If it had a fault, every call throws that; the stream is not affected.
  void sync() const;

  // The device's time from `start` to this event. Waits and throws like `sync`. Both must come from
  // `stream::record_timed`, on one device.
  [[nodiscard]] double seconds_since(const event &start) const;

private:
  friend detail::access;

  detail::event_state *state_ = nullptr;
};

} // namespace cxo
