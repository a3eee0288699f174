// Ordered queues of work on a device.
#pragma once

#include <cxo/detail/runtime.hpp>
#include <cxo/device.hpp>
#include <cxo/event.hpp>

// What `CUstream` and `cudaStream_t` point to.
struct CUstream_st;

namespace cxo {

// Work on one stream runs in the order it was queued. Streams do not wait for one another: before
// one uses what another made or wrote, it must `wait` for an event of that one. Several threads may
// share a stream.
//
// After a kernel faults, later kernels and calls on the stream are skipped until the fault has been
// thrown, which happens once: from `sync`, or from a call that brings data to the host.
class stream {
public:
  stream() : stream(device()) {}
  // A GPU starts the waiting blocks of a higher `priority` first. It has a few levels, and takes a
  // larger number as the highest.
  explicit stream(device on, unsigned priority = 0);

  // Queues work on another library's stream, which must be of the GPU's primary context and outlive
  // the result. Null is CUDA's legacy default stream. The destructor does not wait.
  [[nodiscard]] static stream borrow(device on, CUstream_st *handle);

  // Using a stream that was moved from throws.
  stream(stream &&other) noexcept : state_(other.state_) { other.state_ = nullptr; }
  stream &operator=(stream &&other) noexcept;

  // Waits for the work. A fault that was never thrown is printed on stderr, as it is for streams
  // that are still alive at exit.
  ~stream();

  // Waits for the work queued so far, and throws its fault if it had one.
  void sync();

  // The point after the work queued so far. Timed events cost a little more.
  [[nodiscard]] event record();
  [[nodiscard]] event record_timed();

  // Makes later work wait for an event of any device. If the work before the event had a fault,
  // this stream has it too. The host does not wait, unless this stream is on the CPU device.
  void wait(const event &e);

  // Runs `f()` on the host, after the work queued so far and before later work. It may run on
  // another thread, and is destroyed some time after. It must not throw, nor use devices, streams
  // or events. It is skipped behind a fault, and once the GPU is lost.
  template <class F> void call(F f) {
    detail::call_on_host(
        *this, [](void *closure) noexcept { (*static_cast<F *>(closure))(); },
        new F(static_cast<F &&>(f)),
        [](void *closure) noexcept { delete static_cast<F *>(closure); });
  }

  device get_device() const;

  // The driver's stream, for other libraries. Their work on it is not skipped behind a fault, but
  // does keep buffers' memory. Throws on the CPU device.
  CUstream_st *native_handle();

private:
  friend detail::access;
  explicit stream(detail::stream_state *state) noexcept : state_(state) {}

  detail::stream_state *state_;
};

} // namespace cxo
