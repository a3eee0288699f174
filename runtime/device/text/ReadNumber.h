// Numbers in the syntax of `strtol` and `strtod`, which `sscanf` shares.
#pragma once

#include "runtime/device/libc/Libc.h"
#include "runtime/device/text/ReadReal.h"

namespace cxo::device {

/// Returns the position after any white space and sign.
template <class Char> Size skipSign(Text<Char> In, bool &Negative) {
  Size At = 0;
  while (isSpace(In[At]))
    ++At;
  Negative = In[At] == '-';
  return At + (Negative || In[At] == '+');
}

struct IntegerSyntax {
  int Base;
  bool Signed;
  /// C23 adds "0b".
  bool BinaryPrefix = false;
};

/// Saturates, and sets `errno` if so. `End` is zero if there was no number.
template <class Char> U64 readInteger(Text<Char> In, Size &End, IntegerSyntax Syntax) {
  bool Negative = false;
  Size At = skipSign(In, Negative);
  int Base = Syntax.Base;
  const auto TakePrefix = [&](const char *Prefix, int ItsBase) {
    if ((Base == 0 || Base == ItsBase) && In.has(At, Prefix) && digitValue(In[At + 2]) < ItsBase) {
      At += 2;
      Base = ItsBase;
    }
  };
  TakePrefix("0x", 16);
  if (Syntax.BinaryPrefix)
    TakePrefix("0b", 2);
  if (Base == 0)
    Base = In[At] == '0' ? 8 : 10;

  U64 Value = 0;
  bool Overflowed = false;
  for (End = 0; digitValue(In[At]) < Base; End = ++At) {
    const U128 Next = U128(Value) * unsigned(Base) + unsigned(digitValue(In[At]));
    Overflowed |= high(Next) != 0;
    Value = low(Next);
  }
  const U64 Most = Syntax.Signed ? U64(INT64_MAX) + Negative : UINT64_MAX;
  if (Overflowed || Value > Most) {
    setErrno(OutOfRange);
    return Most;
  }
  return Negative ? -Value : Value;
}

/// Sets `errno` on overflow and underflow. `End` is zero if there was no number.
template <class T, class Char> [[gnu::noinline]] BitsOf<T> readReal(Text<Char> In, Size &End) {
  bool Negative = false;
  const Size At = skipSign(In, Negative);
  Reading<T> Result = readSpecial<T>(In, At);
  if (Result.End == 0) {
    const bool Hex = In.has(At, "0x") && digitValue(In[At + 2 + (In[At + 2] == '.')]) < 16;
    Result = readFinite<T>(In, Hex ? At + 2 : At, Hex ? 16 : 10, ExponentPart::Optional);
  } else if (In[Result.End - 1] == ')') {
    const Text<Char> Tag{In.Data + At + 4, Result.End - At - 5};
    Size Used = 0;
    const U64 Payload = readInteger(Tag, Used, {0, false});
    if (Used == Tag.Limit)
      Result.Bits |= BitsOf<T>(Payload & ((U64(1) << (Format<T>::Precision - 2)) - 1));
  }
  if (Result.Overflowed || Result.Underflowed)
    setErrno(OutOfRange);
  End = Result.End;
  return Result.Bits | (Negative && End != 0 ? Format<T>::SignBit : 0);
}

} // namespace cxo::device
