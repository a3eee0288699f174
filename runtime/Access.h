// From the public handles to what they stand for.
#pragma once

#include "runtime/Backend.h"
#include "runtime/HostCall.h"

#include <cxo/device.hpp>
#include <cxo/stream.hpp>

struct cxo::detail::access {
  static rt::Device &get(device Handle) {
    rt::checkRelease(*Handle.state_, "device");
    return *static_cast<rt::Device *>(Handle.state_);
  }
  /// For a call that may reach the driver or wait.
  static rt::Device &use(device Handle) {
    rt::HostCall::refuseWithin();
    return get(Handle);
  }
  static device handle(rt::Device &Device) { return device(&Device); }

  static rt::Stream &get(const stream &Handle) {
    rt::HostCall::refuseWithin();
    if (!Handle.state_) [[unlikely]]
      rt::fail(error_kind::invalid_argument, "the stream was moved from");
    rt::checkRelease(*Handle.state_, "stream");
    return *static_cast<rt::Stream *>(Handle.state_);
  }
  /// The handle closes the stream, which is not listed.
  static stream adopt(std::unique_ptr<rt::Stream> Made) { return stream(Made.release()); }

  /// Null for an event that stands for no work.
  static std::shared_ptr<rt::Event> get(const event &Handle);
  static event handle(std::shared_ptr<rt::Event> Recorded);
};
