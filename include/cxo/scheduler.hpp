// Where lazy operations run.
#pragma once

#include <cxo/detail/steps.hpp>
#include <cxo/device.hpp>
#include <cxo/stream.hpp>

#include <cstddef>
#include <span>
#include <type_traits>
#include <vector>

namespace cxo {

namespace detail {

struct stream_policy : counted {
  virtual std::size_t choose(std::span<stream> streams) = 0;
};

// Takes the streams. `policy` holds a `stream_policy`, or nothing.
counted_ptr make_scheduler(stream *streams, std::size_t count, counted_ptr policy);

} // namespace detail

// A pool of streams on one device, and a rule that gives each independent line of work one of them.
// Work that shares a stream keeps its faults to itself.
//
// It is a handle, cheap to copy and safe to use from any thread. The streams are destroyed, which
// waits for them, with the last copy and the last operation that has one.
class scheduler {
public:
  // The default scheduler: the default device's own, until `set_default` is called.
  scheduler();

  // The device's own, which takes eight streams in turn.
  explicit scheduler(device on);

  // A new one, which takes that many streams in turn.
  scheduler(device on, std::size_t streams);

  // The same with the caller's streams.
  explicit scheduler(std::vector<stream> streams)
      : state_(detail::make_scheduler(streams.data(), streams.size(), {})) {}

  // `choose(std::span<stream>)` returns the index of the stream to use. Calls to it do not overlap.
  template <class Choose>
    requires std::is_invocable_r_v<std::size_t, Choose &, std::span<stream>>
  scheduler(std::vector<stream> streams, Choose choose) {
    struct policy final : detail::stream_policy {
      explicit policy(Choose &from) : f(static_cast<Choose &&>(from)) {}
      std::size_t choose(std::span<stream> among) override { return f(among); }
      Choose f;
    };
    state_ = detail::make_scheduler(streams.data(), streams.size(),
                                    detail::counted_ptr(new policy(choose)));
  }

  // A move copies, so that no handle is ever empty.
  scheduler(const scheduler &) = default;
  scheduler &operator=(const scheduler &) = default;

  // For the whole process, and for work that starts from now on.
  static void set_default(const scheduler &chosen);

  device get_device() const;

private:
  template <class T> friend class operation;

  detail::counted_ptr state_;
};

} // namespace cxo
