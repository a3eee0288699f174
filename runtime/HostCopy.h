// The driver's copies within the host's memory make the caller wait for the stream, even the
// asynchronous ones. This one is a host call.
#pragma once

#include "runtime/Backend.h"
#include "runtime/HostCall.h"

#include <cstring>

namespace cxo::rt {

inline void copyWithinHost(Stream &On, const Transfer &Work) {
  const HostCall::Function Run = [](void *Closure) noexcept {
    const auto &Copy = *static_cast<const Transfer *>(Closure);
    for (std::size_t Row = 0; Row < Copy.Rows; ++Row)
      std::memcpy(static_cast<std::byte *>(Copy.To) + Row * Copy.ToPitch,
                  static_cast<const std::byte *>(Copy.From) + Row * Copy.FromPitch, Copy.Width);
  };
  const HostCall::Function Destroy = [](void *Closure) noexcept {
    delete static_cast<Transfer *>(Closure);
  };
  On.call(std::make_shared<HostCall>(HostCall(Run, new Transfer(Work), Destroy)));
}

} // namespace cxo::rt
