// <ctype.h> and <wctype.h>. A test returns the class's bit in glibc's table, as the host's does.

#include "runtime/device/libc/Libc.h"
#include "runtime/device/text/Ascii.h"

namespace cxo::device {
namespace {

enum Class : std::uint16_t {
  Blank = 0x1,
  Control = 0x2,
  Punctuation = 0x4,
  Alphanumeric = 0x8,
  Upper = 0x100,
  Lower = 0x200,
  Alphabetic = 0x400,
  Digit = 0x800,
  HexDigit = 0x1000,
  Space = 0x2000,
  Printable = 0x4000,
  Graphic = 0x8000,
};

constexpr int classesOf(int C) {
  const auto If = [](bool Holds, Class Bit) { return Holds ? int(Bit) : 0; };
  const bool Letter = isUpper(C) || isLower(C);
  const bool Visible = isBetween(C, '!', '~');
  return If(C == ' ' || C == '\t', Blank) | If(isBetween(C, 0, 31) || C == 127, Control) |
         If(Visible && !Letter && !isDigit(C), Punctuation) |
         If(Letter || isDigit(C), Alphanumeric) | If(isUpper(C), Upper) | If(isLower(C), Lower) |
         If(Letter, Alphabetic) | If(isDigit(C), Digit) | If(digitValue(C) < 16, HexDigit) |
         If(isSpace(C), Space) | If(Visible || C == ' ', Printable) | If(Visible, Graphic);
}

/// A negative `char` other than EOF stands for its byte.
constexpr int asByte(int C) { return isBetween(C, -128, -2) ? C + 256 : C; }

/// Indexed from -128 to 255.
template <class T> struct Table {
  T Entries[384];

  explicit consteval Table(auto Function) {
    for (int C = -128; C < 256; ++C)
      Entries[C + 128] = T(Function(asByte(C)));
  }
};

constexpr Table<std::uint16_t> Classes(classesOf);
constexpr Table<int> LowerCase(toLower);
constexpr Table<int> UpperCase(toUpper);

template <const auto &Which> constexpr auto *Origin = Which.Entries + 128;

} // namespace

#define CXO_DEFINE(Name, Bit)                                                                      \
  int is##Name(int C) noexcept { return classesOf(C) & (Bit); }                                    \
  int isw##Name(int C) noexcept { return classesOf(C) & (Bit); }

extern "C" {

CXO_DEFINE(alnum, Alphanumeric)
CXO_DEFINE(alpha, Alphabetic)
CXO_DEFINE(blank, Blank)
CXO_DEFINE(cntrl, Control)
CXO_DEFINE(digit, Digit)
CXO_DEFINE(graph, Graphic)
CXO_DEFINE(lower, Lower)
CXO_DEFINE(print, Printable)
CXO_DEFINE(punct, Punctuation)
CXO_DEFINE(space, Space)
CXO_DEFINE(upper, Upper)
CXO_DEFINE(xdigit, HexDigit)

int isascii(int C) noexcept { return isBetween(C, 0, 127); }
int toascii(int C) noexcept { return C & 127; }
int tolower(int C) noexcept { return toLower(asByte(C)); }
int toupper(int C) noexcept { return toUpper(asByte(C)); }
int towlower(int C) noexcept { return toLower(C); }
int towupper(int C) noexcept { return toUpper(C); }
int btowc(int C) noexcept { return isascii(C) ? C : -1; }
int wctob(int C) noexcept { return isascii(C) ? C : -1; }

const std::uint16_t *const *__ctype_b_loc() noexcept { return &Origin<Classes>; }
const int *const *__ctype_tolower_loc() noexcept { return &Origin<LowerCase>; }
const int *const *__ctype_toupper_loc() noexcept { return &Origin<UpperCase>; }
}

} // namespace cxo::device
