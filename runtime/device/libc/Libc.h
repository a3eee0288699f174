// What the parts of the C library use of one another. The host's headers are kept out, because
// they overload and inline the very functions that are defined here.
#pragma once

#include "runtime/device/support/Integer.h"

#include <cstdarg>

/// The body of a variadic function: `Call` finds the arguments after `Last` in `Args`.
#define CXO_RETURN_WITH_ARGS(Last, Call)                                                           \
  va_list Args;                                                                                    \
  va_start(Args, Last);                                                                            \
  const int Result = Call;                                                                         \
  va_end(Args);                                                                                    \
  return Result

namespace cxo::device {

using Size = std::size_t;
inline constexpr Size Unbounded = ~Size(0);

/// Linux's values of `errno`.
enum ErrorNumber : std::uint8_t {
  NoError = 0,
  NoMemory = 12,
  InvalidArgument = 22,
  OutOfRange = 34,
  Overflow = 75,
  IllegalSequence = 84,
};

extern "C" {
int *__errno_location() noexcept;
void *malloc(Size Bytes) noexcept;
Size strlen(const char *Text) noexcept;
Size strnlen(const char *Text, Size Limit) noexcept;
int vsnprintf(char *Buffer, Size Capacity, const char *Format, va_list Args) noexcept;
int vswprintf(wchar_t *Buffer, Size Capacity, const wchar_t *Format, va_list Args) noexcept;
int vprintf(const char *Format, va_list Args) noexcept;
}

inline void setErrno(ErrorNumber Number) { *__errno_location() = Number; }

} // namespace cxo::device
