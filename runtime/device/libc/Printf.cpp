// The `printf` family, writing to a buffer or to the host's stdout. Direct calls of `printf` itself
// are the compiler's.

#include "runtime/device/libc/Libc.h"
#include "runtime/device/support/Fault.h"
#include "runtime/device/text/WriteReal.h"

extern "C" void __cxo_write_stdout(const char *Text) noexcept;

namespace cxo::device {
namespace {

/// Counts what does not fit.
template <class Char> struct BufferSink {
  Char *Buffer;
  Size Capacity;
  Size Count = 0;

  void put(int C) {
    if (Count < Capacity)
      Buffer[Count] = Char(C);
    ++Count;
  }

  void finish() {
    if (Capacity != 0)
      Buffer[smaller(Count, Capacity - 1)] = 0;
  }
};

/// Text that fits the buffer reaches the host in one piece. NUL cannot be sent.
struct StdoutSink {
  static constexpr int Capacity = 255;
  char Buffer[Capacity + 1];
  int Held = 0;
  Size Count = 0;

  void put(int C) {
    ++Count;
    if (C != 0)
      Buffer[Held++] = char(C);
    if (Held == Capacity)
      finish();
  }

  [[gnu::noinline]] void finish() {
    Buffer[Held] = 0;
    if (Held != 0)
      __cxo_write_stdout(Buffer);
    Held = 0;
  }
};

/// A wrapper that can be passed by reference whatever `va_list` is.
struct Arguments {
  va_list List;

  template <class T> T next() { return va_arg(List, T); }
};

struct Specification {
  bool Left = false;
  bool Alternate = false;
  bool ZeroPadded = false;
  /// What goes before a number that is not negative: '+', ' ' or nothing.
  char Plus = 0;
  long Width = 0;
  long Precision = -1;
  /// Of an integer argument.
  int Bytes = 4;
  bool Extended = false;
  int Conversion = 0;

  bool takeFlag(int C) {
    Left |= C == '-';
    Alternate |= C == '#';
    ZeroPadded |= C == '0';
    if (C == '+' || (C == ' ' && !Plus))
      Plus = char(C);
    return C == '-' || C == '#' || C == '0' || C == '+' || C == ' ' || C == '\'';
  }

  bool takeSize(int C) {
    if (C == 'h') {
      Bytes /= 2;
      return true;
    }
    if (C != 'l' && C != 'L' && C != 'q' && C != 'j' && C != 'z' && C != 'Z' && C != 't')
      return false;
    Extended = C == 'L' || C == 'q' || Bytes == 8;
    Bytes = 8;
    return true;
  }
};

template <class Char> long readCount(const Char *&Format, Arguments &Args) {
  if (*Format == '*') {
    ++Format;
    return Args.next<int>();
  }
  long Count = 0;
  for (; isDigit(*Format); ++Format)
    Count = smaller(Count * 10 + (*Format - '0'), long(INT32_MAX) + 1);
  return Count;
}

/// Leaves `Format` at the conversion's letter.
template <class Char> Specification readSpecification(const Char *&Format, Arguments &Args) {
  Specification Spec;
  while (Spec.takeFlag(*Format))
    ++Format;
  Spec.Width = readCount(Format, Args);
  if (Spec.Width < 0) {
    Spec.Left = true;
    Spec.Width = -Spec.Width;
  }
  if (*Format == '.')
    Spec.Precision = readCount(++Format, Args);
  while (Spec.takeSize(*Format))
    ++Format;
  Spec.Conversion = *Format;
  return Spec;
}

struct IntegerNotation {
  char Digits[64];
  int Count = 0;
  long LeastDigits;

  IntegerNotation(U64 Value, unsigned Base, bool Upper, long LeastDigits)
      : LeastDigits(LeastDigits) {
    for (; Value != 0; Value = Base == 10 ? Value / 10 : Value >> __builtin_ctz(Base))
      Digits[Count++] =
          digitCharacter(unsigned(Base == 10 ? Value % 10 : Value & (Base - 1)), Upper);
  }

  long length() const { return larger<long>(Count, LeastDigits); }

  void write(auto &Sink) const {
    for (long Place = length() - 1; Place >= 0; --Place)
      Sink.put(Place < Count ? Digits[Place] : '0');
  }
};

template <class Char> struct StringNotation {
  const Char *Data;
  long Count;

  long length() const { return Count; }

  void write(auto &Sink) const {
    for (long I = 0; I < Count; ++I)
      Sink.put(Data[I]);
  }
};

/// Writes one conversion.
template <class Char, class Sink> class Field {
public:
  Field(Sink &Out, Specification Spec) : Out(Out), Spec(Spec) {}

  /// False if a character has no equivalent of the other width.
  bool write(Arguments &Args) {
    switch (Spec.Conversion) {
    case 'd':
    case 'i':
      writeSigned(Args);
      return true;
    case 'u':
    case 'o':
    case 'x':
    case 'X':
    case 'b':
    case 'B':
      writeInteger(0, nextInteger(Args) << unusedBits() >> unusedBits());
      return true;
    case 'p':
      return writePointer(Args.next<void *>());
    case 'f':
    case 'F':
    case 'e':
    case 'E':
    case 'g':
    case 'G':
    case 'a':
    case 'A':
      writeReal(Spec.Extended ? widen(Args.next<long double>()) : widen(Args.next<double>()));
      return true;
    case 'c':
      return Spec.Bytes == 8 ? writeCharacter(wchar_t(Args.next<int>()))
                             : writeCharacter(char(Args.next<int>()));
    case 's':
      return Spec.Bytes == 8 ? writeString(Args.next<const wchar_t *>())
                             : writeString(Args.next<const char *>());
    case 'n':
      __builtin_memcpy(Args.next<void *>(), &Out.Count, Size(Spec.Bytes));
      return true;
    case '%':
      Out.put('%');
      return true;
    default:
      fault("a printf format has a conversion that kernels do not support");
    }
  }

private:
  void repeat(char C, long Count) {
#pragma clang loop unroll(disable)
    for (; Count > 0; --Count)
      Out.put(C);
  }

  /// `Radix` is the letter after "0" in a prefix. Either it or `Sign` may be NUL.
  void writePadded(char Sign, char Radix, const auto &Notation) {
    const long Padding = Spec.Width - Notation.length() - (Sign != 0) - (Radix != 0 ? 2 : 0);
    if (!Spec.Left && !Spec.ZeroPadded)
      repeat(' ', Padding);
    if (Sign)
      Out.put(Sign);
    if (Radix) {
      Out.put('0');
      Out.put(Radix);
    }
    if (!Spec.Left && Spec.ZeroPadded)
      repeat('0', Padding);
    Notation.write(Out);
    if (Spec.Left)
      repeat(' ', Padding);
  }

  int unusedBits() const { return 64 - 8 * larger(Spec.Bytes, 1); }
  U64 nextInteger(Arguments &Args) { return Spec.Bytes == 8 ? Args.next<U64>() : Args.next<U32>(); }

  void writeSigned(Arguments &Args) {
    const long Value = long(nextInteger(Args) << unusedBits()) >> unusedBits();
    writeInteger(Value < 0 ? '-' : Spec.Plus, U64(magnitude(Value)));
  }

  [[gnu::noinline]] void writeInteger(char Sign, U64 Value) {
    const int Letter = toLower(Spec.Conversion);
    const bool Prefixed = Letter == 'x' || Letter == 'b';
    unsigned Base = Letter == 'o' ? 8 : 10;
    if (Prefixed)
      Base = Letter == 'x' ? 16 : 2;
    IntegerNotation Notation(Value, Base, isUpper(Spec.Conversion),
                             Spec.Precision < 0 ? 1 : Spec.Precision);
    if (Spec.Alternate && Base == 8)
      Notation.LeastDigits = larger<long>(Notation.LeastDigits, Notation.Count + 1);
    Spec.ZeroPadded &= Spec.Precision < 0;
    writePadded(Sign, char(Spec.Alternate && Prefixed && Value != 0 ? Spec.Conversion : 0),
                Notation);
  }

  bool writePointer(const void *Pointer) {
    if (!Pointer)
      return writeText("(nil)", 5);
    Spec.Conversion = 'x';
    Spec.Alternate = true;
    writeInteger(Spec.Plus, reinterpret_cast<std::uintptr_t>(Pointer));
    return true;
  }

  [[gnu::noinline]] void writeReal(Wide X) {
    const char Sign = X.Negative ? '-' : Spec.Plus;
    const bool Upper = isUpper(Spec.Conversion);
    const int Letter = toLower(Spec.Conversion);
    if (X.isNaN() || X.isInfinite()) {
      Spec.ZeroPadded = false;
      writePadded(Sign, 0, SpecialNotation{X.isNaN(), Upper});
    } else if (Letter == 'a') {
      const auto In = [&](auto Encoding) {
        return HexNotation(Encoding, X, Spec.Precision, Spec.Alternate, Upper);
      };
      writePadded(Sign, Upper ? 'X' : 'x',
                  Spec.Extended ? In(Format<long double>()) : In(Format<double>()));
    } else {
      const long Places = larger((Spec.Precision < 0 ? 6 : Spec.Precision) - (Letter == 'g'), 0L);
      RoundedDigits<long double> Digits(X, Places, Letter == 'f');
      DecimalNotation<decltype(Digits)> Notation{Digits, Letter == 'f', Places, Spec.Alternate,
                                                 Upper};
      if (Letter == 'g')
        Notation.generalize();
      writePadded(Sign, 0, Notation);
    }
  }

  template <class Source> [[gnu::noinline]] bool writeText(const Source *Data, long Count) {
    if constexpr (sizeof(Source) != sizeof(Char))
      for (long I = 0; I < Count; ++I)
        if (!isBetween(Data[I], 0, 127))
          return false;
    Spec.ZeroPadded = false;
    writePadded(0, 0, StringNotation<Source>{Data, Count});
    return true;
  }

  bool writeCharacter(auto C) { return writeText(&C, 1); }

  bool writeString(const auto *String) {
    const long Limit = Spec.Precision < 0 ? INT64_MAX : Spec.Precision;
    if (!String)
      return writeText("(null)", Limit < 6 ? 0 : 6);
    long Count = 0;
    while (Count < Limit && String[Count])
      ++Count;
    return writeText(String, Count);
  }

  Sink &Out;
  Specification Spec;
};

template <class Char, class Sink>
[[gnu::noinline]] int print(Sink &Out, const Char *Format, va_list List) {
  Arguments Args;
  va_copy(Args.List, List);
  ErrorNumber Error = NoError;
  for (; *Format && !Error; ++Format) {
    if (*Format != '%') {
      Out.put(*Format);
      continue;
    }
    const Specification Spec = readSpecification(++Format, Args);
    if (larger(Spec.Width, Spec.Precision) > INT32_MAX) {
      Error = Overflow;
      break;
    }
    if (!Field<Char, Sink>(Out, Spec).write(Args))
      Error = IllegalSequence;
  }
  va_end(Args.List);
  Out.finish();
  if (!Error && Out.Count <= INT32_MAX)
    return int(Out.Count);
  setErrno(Error ? Error : Overflow);
  return -1;
}

} // namespace

extern "C" {

int vsnprintf(char *Buffer, Size Capacity, const char *Format, va_list Args) noexcept {
  BufferSink<char> Out{Buffer, Capacity};
  return print(Out, Format, Args);
}

int vswprintf(wchar_t *Buffer, Size Capacity, const wchar_t *Format, va_list Args) noexcept {
  BufferSink<wchar_t> Out{Buffer, Capacity};
  const int Length = print(Out, Format, Args);
  return Out.Count < Capacity ? Length : -1;
}

int vsprintf(char *Buffer, const char *Format, va_list Args) noexcept {
  return vsnprintf(Buffer, Unbounded, Format, Args);
}

int vprintf(const char *Format, va_list Args) noexcept {
  StdoutSink Out;
  return print(Out, Format, Args);
}

int snprintf(char *Buffer, Size Capacity, const char *Format, ...) noexcept {
  CXO_RETURN_WITH_ARGS(Format, vsnprintf(Buffer, Capacity, Format, Args));
}

int swprintf(wchar_t *Buffer, Size Capacity, const wchar_t *Format, ...) noexcept {
  CXO_RETURN_WITH_ARGS(Format, vswprintf(Buffer, Capacity, Format, Args));
}

int sprintf(char *Buffer, const char *Format, ...) noexcept {
  CXO_RETURN_WITH_ARGS(Format, vsprintf(Buffer, Format, Args));
}

int puts(const char *Text) noexcept {
  StdoutSink Out;
  for (; *Text; ++Text)
    Out.put(*Text);
  Out.put('\n');
  Out.finish();
  return int(smaller<Size>(Out.Count, INT32_MAX));
}

int putchar(int C) noexcept {
  const char Text[] = {char(C), 0};
  __cxo_write_stdout(Text);
  return std::uint8_t(C);
}
}

} // namespace cxo::device
