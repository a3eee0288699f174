#include "runtime/cpu/Printf.h"

#include <cstdio>
#include <cstring>
#include <string_view>

namespace cxo::rt::cpu {
namespace {

class Formatter {
public:
  Formatter(std::string &Out, const char *Format, const void *Args)
      : Out(Out), Cursor(Format), Args(static_cast<const char *>(Args)) {}

  int run() {
    while (*Cursor) {
      if (*Cursor == '%')
        convert();
      else
        Out += *Cursor++;
    }
    return Used;
  }

private:
  template <class T> T next() {
    Offset = (Offset + sizeof(T) - 1) / sizeof(T) * sizeof(T);
    T Value;
    std::memcpy(static_cast<void *>(&Value), Args + Offset, sizeof(T));
    Offset += sizeof(T);
    ++Used;
    return Value;
  }

  std::string_view takeAnyOf(const char *Letters) {
    const std::string_view Taken(Cursor, std::strspn(Cursor, Letters));
    Cursor += Taken.size();
    return Taken;
  }

  /// A width or a precision, which a star takes from the arguments.
  std::string takeNumber() {
    if (*Cursor != '*')
      return std::string(takeAnyOf("0123456789"));
    ++Cursor;
    const int Number = next<int>();
    // A width of "0" would read as a flag.
    return Number ? std::to_string(Number) : "";
  }

  template <class T> void print(const std::string &Spec) {
    const T Value = next<T>();
    const int Size = std::snprintf(nullptr, 0, Spec.c_str(), Value);
    if (Size <= 0)
      return;
    const std::size_t Start = Out.size();
    Out.resize(Start + Size);
    std::snprintf(&Out[Start], std::size_t{1} + Size, Spec.c_str(), Value);
  }

  void convert() {
    const char *Start = Cursor++;
    std::string Spec = "%";
    Spec += takeAnyOf("-+ #0");
    Spec += takeNumber();
    if (*Cursor == '.') {
      ++Cursor;
      if (const std::string Precision = takeNumber(); !Precision.starts_with('-'))
        Spec += "." + Precision;
    }
    const std::string_view Length = takeAnyOf("hljztL");
    const char Letter = *Cursor ? *Cursor++ : ' ';
    auto IsOneOf = [&](const char *Letters) { return std::strchr(Letters, Letter) != nullptr; };

    if (Letter == '%')
      Out += '%';
    else if (IsOneOf("diouxX") && (Length.empty() || Length[0] == 'h'))
      print<int>(Spec.append(Length) + Letter);
    else if (IsOneOf("diouxX"))
      print<long long>(Spec + "ll" + Letter);
    else if (IsOneOf("aAeEfFgG"))
      print<double>(Spec + Letter);
    else if (Letter == 'c')
      print<int>(Spec + Letter);
    else if (IsOneOf("sp"))
      print<const void *>(Spec + Letter);
    else
      Out.append(Start, Cursor);
  }

  std::string &Out;
  const char *Cursor;
  const char *Args;
  std::size_t Offset = 0;
  int Used = 0;
};

} // namespace

int formatPacked(std::string &Out, const char *Format, const void *Args) {
  return Format ? Formatter(Out, Format, Args).run() : -1;
}

} // namespace cxo::rt::cpu
