// From the public handles to what they stand for.
#pragma once

#include "runtime/Backend.h"

#include <cxo/device.hpp>
#include <cxo/stream.hpp>

struct cxo::detail::access {
  static rt::Device &get(device Handle) { return *static_cast<rt::Device *>(Handle.state_); }
  static device handle(rt::Device &Device) { return device(&Device); }

  static rt::Stream &get(const stream &Handle) {
    if (!Handle.state_) [[unlikely]]
      rt::fail(error_kind::invalid_argument, "the stream was moved from");
    return *static_cast<rt::Stream *>(Handle.state_);
  }
};
