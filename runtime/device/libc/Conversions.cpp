// `strtol`, `strtod` and their relatives.

#include "runtime/device/text/ReadNumber.h"

namespace cxo::device {
namespace {

template <class Char> U64 toInteger(const Char *String, const Char **End, IntegerSyntax Syntax) {
  if (Syntax.Base != 0 && !isBetween(Syntax.Base, 2, 36)) {
    setErrno(InvalidArgument);
    return 0;
  }
  Size Used = 0;
  const U64 Value = readInteger(Text<Char>{String, Unbounded}, Used, Syntax);
  if (End)
    *End = String + Used;
  return Value;
}

template <class T, class Char> T toReal(const Char *String, const Char **End) {
  Size Used = 0;
  const BitsOf<T> Bits = readReal<T>(Text<Char>{String, Unbounded}, Used);
  if (End)
    *End = String + Used;
  return fromBits<T>(Bits);
}

} // namespace

#define CXO_INTEGER(Char, Name, Signed)                                                            \
  U64 Name(const Char *String, const Char **End, int Base) noexcept {                              \
    return toInteger(String, End, {Base, Signed});                                                 \
  }                                                                                                \
  U64 __isoc23_##Name(const Char *String, const Char **End, int Base) noexcept {                   \
    return toInteger(String, End, {Base, Signed, true});                                           \
  }
#define CXO_REAL(Char, Name, T)                                                                    \
  T Name(const Char *String, const Char **End) noexcept { return toReal<T>(String, End); }
#define CXO_DEFINE(Char, Str)                                                                      \
  CXO_INTEGER(Char, Str##tol, true)                                                                \
  CXO_INTEGER(Char, Str##toll, true)                                                               \
  CXO_INTEGER(Char, Str##toimax, true)                                                             \
  CXO_INTEGER(Char, Str##toul, false)                                                              \
  CXO_INTEGER(Char, Str##toull, false)                                                             \
  CXO_INTEGER(Char, Str##toumax, false)                                                            \
  CXO_REAL(Char, Str##tof, float)                                                                  \
  CXO_REAL(Char, Str##tod, double)                                                                 \
  CXO_REAL(Char, Str##told, long double)

extern "C" {

CXO_DEFINE(char, str)
CXO_DEFINE(wchar_t, wcs)

long atol(const char *String) noexcept { return long(strtol(String, nullptr, 10)); }
long long atoll(const char *String) noexcept { return atol(String); }
int atoi(const char *String) noexcept { return int(atol(String)); }
double atof(const char *String) noexcept { return strtod(String, nullptr); }
}

} // namespace cxo::device
