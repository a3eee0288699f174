// `std::to_chars` and `std::from_chars` for floating point. Those for integers are in the header.

#include "runtime/device/text/ReadReal.h"
#include "runtime/device/text/WriteReal.h"

#include <charconv>

using std::chars_format;

namespace cxo::device {
namespace {

/// The fewest digits that read back as X, and of those the nearest to it.
template <class T> class ShortestDigits {
public:
  [[gnu::noinline]] explicit ShortestDigits(Wide X) {
    if (X.isZero())
      return;
    X = absolute(X);
    const Wide Step = unitInLastPlace<T>(X);
    const bool CloserBelow = X.Significand == Wide::TopBit && X.Exponent > Format<T>::MinExponent;
    const bool EndsReadBack = !(pack<T>(X) & 1);

    // All three are cut off at one decimal place, and then shortened together.
    Expansion<T> Exact;
    Exact.start(X + scale(Step, -1));
    int Place = Exact.exponent() - (MostDigits - 1);
    U128 High = truncate(Exact, Place);
    High -= Exact.done() && !EndsReadBack;
    Exact.start(X - scale(Step, CloserBelow ? -2 : -1));
    U128 Low = truncate(Exact, Place);
    Low += !Exact.done() || !EndsReadBack;
    Exact.start(X);
    U128 Value = truncate(Exact, Place);

    bool Beyond = !Exact.done();
    unsigned Dropped = 0;
    for (; tenth(Low + 9) <= tenth(High); ++Place) {
      Beyond |= Dropped != 0;
      Dropped = takeDigit(Value);
      Low = tenth(Low + 9);
      High = tenth(High);
    }
    Value += Dropped > 5 || (Dropped == 5 && (Beyond || (Value & 1)));
    for (Value = clamp(Value, Low, High); Value != 0;)
      Digits[Count++] = std::uint8_t(takeDigit(Value));
    Exponent = Place + Count - 1;
  }

  int exponent() const { return Exponent; }
  int count() const { return Count; }
  int next() { return Taken < Count ? Digits[Count - ++Taken] : 0; }

private:
  /// Enough that at least one is dropped.
  static constexpr int MostDigits = Format<T>::Precision * 3 / 10 + 5;

  static U128 truncate(Expansion<T> &Exact, int Place) {
    U128 Value = 0;
    for (int At = Exact.exponent(); At >= Place; --At)
      Value = Value * 10 + unsigned(Exact.next());
    return Value;
  }

  /// For N below 2^96.
  static U128 tenth(U128 N) {
    const U64 Upper = U64(N >> 32);
    return U128(Upper / 10) << 32 | (Upper % 10 << 32 | U32(N)) / 10;
  }

  static unsigned takeDigit(U128 &N) {
    const auto Old = unsigned(N);
    N = tenth(N);
    return Old - unsigned(N) * 10;
  }

  /// The last comes first.
  std::uint8_t Digits[MostDigits];
  int Count = 0;
  int Taken = 0;
  int Exponent = 0;
};

struct Output {
  char *At;
  char *End;
  bool Negative;

  void put(char C) { *At++ = C; }

  std::to_chars_result write(const auto &Notation) {
    if (End - At < Negative + Notation.length())
      return {End, std::errc::value_too_large};
    if (Negative)
      put('-');
    Notation.write(*this);
    return {At, std::errc()};
  }
};

template <class T>
[[gnu::noinline]] std::to_chars_result writeRounded(Output Out, Wide X, chars_format Form,
                                                    int Precision) {
  if (X.isNaN() || X.isInfinite())
    return Out.write(SpecialNotation{X.isNaN()});
  if (Form == chars_format::hex)
    return Out.write(HexNotation(Format<T>(), X, Precision));
  const bool Fixed = Form == chars_format::fixed;
  const bool General = Form == chars_format::general;
  const long Places = larger((Precision < 0 ? 6 : Precision) - General, 0);
  RoundedDigits<T> Digits(X, Places, Fixed);
  DecimalNotation<decltype(Digits)> Notation{Digits, Fixed, Places};
  if (General)
    Notation.generalize();
  return Out.write(Notation);
}

/// Whichever of fixed and scientific notation is shorter.
constexpr chars_format Shorter = chars_format::fixed & chars_format::scientific;

template <class T>
[[gnu::noinline]] std::to_chars_result writeShortest(Output Out, Wide X, chars_format Form) {
  if (X.isNaN() || X.isInfinite() || Form == chars_format::hex)
    return writeRounded<T>(Out, X, Form, -1);
  ShortestDigits<T> Digits(X);
  DecimalNotation<decltype(Digits)> Fixed{Digits, true, 0};
  DecimalNotation<decltype(Digits)> Scientific{Digits, false, 0};
  Fixed.trim();
  Scientific.trim();
  bool UseFixed = Form == chars_format::fixed;
  if (Form == chars_format::general)
    UseFixed = isBetween(Digits.exponent(), -4, 5);
  else if (Form == Shorter)
    UseFixed = Fixed.length() <= Scientific.length();
  // A large integer is written exactly, not padded with zeros.
  if (UseFixed && X.Exponent >= Format<T>::Precision)
    return writeRounded<T>(Out, X, chars_format::fixed, 0);
  return Out.write(UseFixed ? Fixed : Scientific);
}

template <class T>
[[gnu::noinline]] std::from_chars_result read(const char *First, const char *Last, T &Value,
                                              chars_format Form) {
  const Text<char> In{First, std::size_t(Last - First)};
  const bool Negative = In[0] == '-';
  ExponentPart Part = Form == chars_format::fixed ? ExponentPart::Absent : ExponentPart::Optional;
  if (Form == chars_format::scientific)
    Part = ExponentPart::Required;
  Reading<T> Result = readSpecial<T>(In, Negative);
  if (Result.End == 0)
    Result = readFinite<T>(In, Negative, Form == chars_format::hex ? 16 : 10, Part);
  if (Result.End == 0)
    return {First, std::errc::invalid_argument};
  constexpr bool RefusesSubnormals = _GLIBCXX_RELEASE < 13 && sizeof(T) > sizeof(double);
  if (Result.Overflowed || (Result.Underflowed && (Result.Bits == 0 || RefusesSubnormals)))
    return {First + Result.End, std::errc::result_out_of_range};
  Value = fromBits<T>(Result.Bits | (Negative ? Format<T>::SignBit : 0));
  return {First + Result.End, std::errc()};
}

} // namespace
} // namespace cxo::device

#define CXO_DEFINE(T)                                                                              \
  std::to_chars_result std::to_chars(char *First, char *Last, T Value) noexcept {                  \
    return to_chars(First, Last, Value, cxo::device::Shorter);                                     \
  }                                                                                                \
  std::to_chars_result std::to_chars(char *First, char *Last, T Value,                             \
                                     chars_format Form) noexcept {                                 \
    const auto X = cxo::device::widen(Value);                                                      \
    return cxo::device::writeShortest<T>({First, Last, X.Negative}, X, Form);                      \
  }                                                                                                \
  std::to_chars_result std::to_chars(char *First, char *Last, T Value, chars_format Form,          \
                                     int Precision) noexcept {                                     \
    const auto X = cxo::device::widen(Value);                                                      \
    return cxo::device::writeRounded<T>({First, Last, X.Negative}, X, Form, Precision);            \
  }                                                                                                \
  std::from_chars_result std::from_chars(const char *First, const char *Last, T &Value,            \
                                         chars_format Form) noexcept {                             \
    return cxo::device::read(First, Last, Value, Form);                                            \
  }
CXO_DEFINE(float)
CXO_DEFINE(double)
CXO_DEFINE(long double)
