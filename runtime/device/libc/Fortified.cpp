// What `_FORTIFY_SOURCE` calls in place of the plain functions. `Room` is the size of the
// destination, as far as the compiler could tell.

#include "runtime/device/libc/Libc.h"
#include "runtime/device/support/Fault.h"

namespace cxo::device {
namespace {

CXO_INLINE void require(Size Needed, Size Room) {
  if (Needed > Room)
    fault("buffer overflow detected");
}

} // namespace

/// For a function that writes `Needed` characters.
#define CXO_COPY(Char, Name, Needed)                                                               \
  Char *Name(Char *, const Char *) noexcept;                                                       \
  Char *__##Name##_chk(Char *To, const Char *From, Size Room) noexcept {                           \
    require(Needed, Room);                                                                         \
    return Name(To, From);                                                                         \
  }
#define CXO_COUNTED(Result, Char, Source, Name, Needed)                                            \
  Result Name(Char *, Source, Size) noexcept;                                                      \
  Result __##Name##_chk(Char *To, Source From, Size N, Size Room) noexcept {                       \
    require(Needed, Room);                                                                         \
    return Name(To, From, N);                                                                      \
  }
#define CXO_DEFINE(Char, Str, Stp, Mem)                                                            \
  CXO_COPY(Char, Str##cpy, Str##len(From) + 1)                                                     \
  CXO_COPY(Char, Stp##cpy, Str##len(From) + 1)                                                     \
  CXO_COPY(Char, Str##cat, Str##len(To) + Str##len(From) + 1)                                      \
  CXO_COUNTED(Char *, Char, const Char *, Str##ncat, Str##len(To) + Str##nlen(From, N) + 1)        \
  CXO_COUNTED(Char *, Char, const Char *, Str##ncpy, N)                                            \
  CXO_COUNTED(Char *, Char, const Char *, Stp##ncpy, N)                                            \
  CXO_COUNTED(Char *, Char, const Char *, Mem##pcpy, N)                                            \
  CXO_COUNTED(Size, Char, const Char *, Str##lcpy, N)                                              \
  CXO_COUNTED(Size, Char, const Char *, Str##lcat, N)

extern "C" {

Size wcslen(const wchar_t *) noexcept;
Size wcsnlen(const wchar_t *, Size) noexcept;
void explicit_bzero(void *, Size) noexcept;

CXO_DEFINE(char, str, stp, mem)
CXO_DEFINE(wchar_t, wcs, wcp, wmem)
CXO_COUNTED(wchar_t *, wchar_t, const wchar_t *, wmemcpy, N)
CXO_COUNTED(wchar_t *, wchar_t, const wchar_t *, wmemmove, N)
CXO_COUNTED(wchar_t *, wchar_t, wchar_t, wmemset, N)

void *__memcpy_chk(void *To, const void *From, Size N, Size Room) noexcept {
  require(N, Room);
  return __builtin_memcpy(To, From, N);
}

void *__memmove_chk(void *To, const void *From, Size N, Size Room) noexcept {
  require(N, Room);
  return __builtin_memmove(To, From, N);
}

void *__memset_chk(void *To, int Byte, Size N, Size Room) noexcept {
  require(N, Room);
  return __builtin_memset(To, Byte, N);
}

void __explicit_bzero_chk(void *To, Size N, Size Room) noexcept {
  require(N, Room);
  explicit_bzero(To, N);
}

int __vsnprintf_chk(char *To, Size N, int, Size Room, const char *Format, va_list Args) noexcept {
  require(N, Room);
  return vsnprintf(To, N, Format, Args);
}

int __vswprintf_chk(wchar_t *To, Size N, int, Size Room, const wchar_t *Format,
                    va_list Args) noexcept {
  require(N, Room);
  return vswprintf(To, N, Format, Args);
}

int __vsprintf_chk(char *To, int, Size Room, const char *Format, va_list Args) noexcept {
  const int Length = vsnprintf(To, Room, Format, Args);
  require(Size(Length) + 1, Room);
  return Length;
}

int __vprintf_chk(int, const char *Format, va_list Args) noexcept { return vprintf(Format, Args); }

int __snprintf_chk(char *To, Size N, int Level, Size Room, const char *Format, ...) noexcept {
  CXO_RETURN_WITH_ARGS(Format, __vsnprintf_chk(To, N, Level, Room, Format, Args));
}

int __swprintf_chk(wchar_t *To, Size N, int Level, Size Room, const wchar_t *Format, ...) noexcept {
  CXO_RETURN_WITH_ARGS(Format, __vswprintf_chk(To, N, Level, Room, Format, Args));
}

int __sprintf_chk(char *To, int Level, Size Room, const char *Format, ...) noexcept {
  CXO_RETURN_WITH_ARGS(Format, __vsprintf_chk(To, Level, Room, Format, Args));
}

int __printf_chk(int, const char *Format, ...) noexcept {
  CXO_RETURN_WITH_ARGS(Format, vprintf(Format, Args));
}
}

} // namespace cxo::device
