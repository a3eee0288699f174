// `errno`, which each device thread has to itself, and the words for its values.

#include "HostTables.h"
#include "runtime/device/libc/Libc.h"

namespace cxo::device {
extern "C" {

int *__cxo_errno() noexcept;

int *__errno_location() noexcept { return __cxo_errno(); }

/// Unlike the host's, the text for an unknown number leaves the number out.
const char *strerror(int Number) noexcept {
  const char *Message = host::ErrorMessages;
  for (; Number > 0 && *Message; --Number)
    Message += strlen(Message) + 1;
  return Number == 0 && *Message ? Message : "Unknown error";
}
}
} // namespace cxo::device
