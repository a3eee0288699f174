// `sscanf`, which glibc's headers rename after the C standard in force.

#include "runtime/device/support/Fault.h"
#include "runtime/device/text/ReadNumber.h"

namespace cxo::device {
namespace {

class Scanner {
public:
  Scanner(const char *Input, const char *Format, bool BinaryPrefix)
      : Start(Input), Input(Input), Format(Format), BinaryPrefix(BinaryPrefix) {}

  int scan(va_list Args) {
    int Assigned = 0;
    for (; *Format; ++Format) {
      if (isSpace(*Format)) {
        skipSpace();
        continue;
      }
      const bool Literal = *Format != '%';
      if (!Literal)
        readSpecification();
      void *Target = Literal || Suppressed || *Format == '%' ? nullptr : va_arg(Args, void *);
      if (!Literal && *Format == 'n') {
        storeInteger(Target, U64(Input - Start));
        continue;
      }
      if (!Literal && *Format != 'c' && *Format != '[')
        skipSpace();
      if (!*Input)
        return Assigned == 0 ? -1 : Assigned;
      const Size Used = Literal || *Format == '%' ? *Input == *Format : convert(Target);
      if (Used == 0)
        break;
      Input += Used;
      Assigned += Target != nullptr;
    }
    return Assigned;
  }

private:
  void skipSpace() {
    while (isSpace(*Input))
      ++Input;
  }

  /// Leaves `Format` at the conversion's letter.
  void readSpecification() {
    Suppressed = *++Format == '*';
    Width = 0;
    for (Format += Suppressed; isDigit(*Format); ++Format)
      Width = Width * 10 + Size(*Format - '0');
    Bytes = 4;
    Extended = false;
    for (; *Format && __builtin_strchr("hlLqjzt", *Format); ++Format) {
      Extended = *Format == 'L' || *Format == 'q' || Bytes == 8;
      Bytes = *Format == 'h' ? Bytes / 2 : 8;
    }
    if (Width == 0)
      Width = *Format == 'c' ? 1 : Unbounded;
  }

  /// Returns the number of characters read, or zero if they do not match, as do those below.
  Size convert(void *Target) {
    switch (toLower(*Format)) {
    case 'd':
      return convertInteger(Target, 10, true);
    case 'i':
      return convertInteger(Target, 0, true);
    case 'u':
      return convertInteger(Target, 10, false);
    case 'o':
      return convertInteger(Target, 8, false);
    case 'p':
      Bytes = 8;
      [[fallthrough]];
    case 'x':
      return convertInteger(Target, 16, false);
    case 'a':
    case 'e':
    case 'f':
    case 'g':
      if (Extended)
        return convertReal<long double>(Target);
      return Bytes == 8 ? convertReal<double>(Target) : convertReal<float>(Target);
    default:
      if (Bytes != 4 || (*Format != 'c' && *Format != 's' && *Format != '['))
        fault("a scanf format has a conversion that kernels do not support");
      return convertText(static_cast<char *>(Target));
    }
  }

  void storeInteger(void *Target, U64 Value) const {
    if (Target)
      __builtin_memcpy(Target, &Value, Bytes);
  }

  Size convertInteger(void *Target, int Base, bool Signed) const {
    const Text<char> In{Input, Width};
    Size End = 0;
    const U64 Value = readInteger(In, End, {Base, Signed, BinaryPrefix});
    if (End == 0)
      return 0;
    storeInteger(Target, Value);
    // The host cannot go back, so it swallows a prefix that no digit follows.
    const Size Digits = In[0] == '-' || In[0] == '+';
    return End + (Base % 16 == 0 && End == Digits + 1 && In.has(Digits, "0x"));
  }

  template <class T> Size convertReal(void *Target) const {
    const Text<char> In{Input, Width};
    Size End = 0;
    const BitsOf<T> Bits = readReal<T>(In, End);
    if (End == 0)
      return 0;
    if (Target)
      *static_cast<T *>(Target) = fromBits<T>(Bits);
    // Likewise an exponent without digits.
    const Size First = In[0] == '-' || In[0] == '+';
    const bool Hex = In.has(First, "0x");
    if (readMantissa(In, Hex ? First + 2 : First, Hex ? 16 : 10).End == End &&
        In.has(End, Hex ? "p" : "e"))
      End += In[End + 1] == '-' || In[End + 1] == '+' ? 2 : 1;
    return End;
  }

  /// The set runs from `First` up to `Format`.
  bool isInSet(const char *First, std::uint8_t C) const {
    for (const char *At = First; At != Format; ++At) {
      const auto Least = std::uint8_t(At[-1]);
      const auto Most = std::uint8_t(At[1]);
      const bool Range = *At == '-' && At != First && At + 1 != Format && Least <= Most;
      if (Range ? isBetween(C, Least, Most) : C == std::uint8_t(*At))
        return true;
    }
    return false;
  }

  Size convertText(char *Target) {
    const char Kind = *Format;
    const bool Negated = Kind == '[' && Format[1] == '^';
    const char *Set = Format + 1 + Negated;
    if (Kind == '[') {
      Format = *Set ? __builtin_strchr(Set + 1, ']') : nullptr;
      if (!Format)
        fault("a scanf format has a '[' without a ']'");
    }
    Size Count = 0;
    for (; Count < Width && Input[Count]; ++Count) {
      const auto C = std::uint8_t(Input[Count]);
      if (Kind == '[' ? isInSet(Set, C) == Negated : Kind == 's' && isSpace(C))
        break;
      if (Target)
        Target[Count] = char(C);
    }
    if (Target && Count != 0 && Kind != 'c')
      Target[Count] = 0;
    return Count;
  }

  const char *Start;
  const char *Input;
  const char *Format;
  bool BinaryPrefix;

  bool Suppressed = false;
  bool Extended = false;
  Size Width = 0;
  Size Bytes = 0;
};

} // namespace

#define CXO_DEFINE(Prefix, BinaryPrefix)                                                           \
  [[gnu::noinline]] int Prefix##vsscanf(const char *Input, const char *Format,                     \
                                        va_list Args) noexcept {                                   \
    return Scanner(Input, Format, BinaryPrefix).scan(Args);                                        \
  }                                                                                                \
  int Prefix##sscanf(const char *Input, const char *Format, ...) noexcept {                        \
    CXO_RETURN_WITH_ARGS(Format, Prefix##vsscanf(Input, Format, Args));                            \
  }

extern "C" {
CXO_DEFINE(__isoc99_, false)
CXO_DEFINE(__isoc23_, true)
}

} // namespace cxo::device
