// Ordered queues of work on a device.
#pragma once

#include <cxo/detail/runtime.hpp>
#include <cxo/device.hpp>

namespace cxo {

// Work on one stream runs in the order it was queued. Streams do not wait for one another: `sync`
// one before another uses what it made or wrote. Several threads may share a stream.
//
// After a kernel faults, later kernels on the stream are skipped until the fault has been thrown,
// which happens once: from `sync`, or from a call that brings data to the host.
class stream {
public:
  stream() : stream(device()) {}
  explicit stream(device on);

  // Using a stream that was moved from throws.
  stream(stream &&other) noexcept : state_(other.state_) { other.state_ = nullptr; }
  stream &operator=(stream &&other) noexcept;

  // Waits for the work. A fault that was never thrown is printed on stderr, as it is for streams
  // that are still alive at exit.
  ~stream();

  // Waits for the work queued so far, and throws its fault if it had one.
  void sync();

  device get_device() const;

private:
  friend detail::access;

  detail::stream_state *state_;
};

} // namespace cxo
