// Rewrites the instructions of `llc`'s that `ptxas` 13.0 assembles into wrong code.
#include "ptx/Ptx.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace cxo {
namespace {

/// Zero unless `Operand` is one of `llc`'s registers.
unsigned widthOf(StringRef Operand) {
  return StringSwitch<unsigned>(Operand.rtrim("0123456789"))
      .Case("%rs", 16)
      .Case("%r", 32)
      .Case("%rd", 64)
      .Default(0);
}

/// A store may take the low bits of a wider register. But if that holds a floating-point result,
/// `ptxas` stores its value converted to an integer. So the bits are taken first. Without
/// `HasHalves`, no 16-bit register is floating-point.
///
///   st.b8 [%rd1], %r2;   =>   { .reg .b16 low0; cvt.u16.u32 low0, %r2; st.b8 [%rd1], low0; }
std::optional<std::string> narrowStore(StringRef Line, bool HasHalves) {
  const auto [Head, Tail] = Line.trim().split(']');
  const StringRef Opcode = Head.split('[').first.trim();
  unsigned Stored = 0;
  if (!Opcode.starts_with("st.") || !to_integer(Opcode.rsplit('.').second.substr(1), Stored, 10) ||
      Tail.count(';') != 1 || !Tail.ends_with(";"))
    return std::nullopt;

  std::string Before;
  SmallVector<std::string> Values;
  for (StringRef Value : split(Tail.trim(", \t{};"), ',')) {
    Value = Value.trim();
    const unsigned Width = widthOf(Value);
    if (Width <= Stored || (Width == 16 && !HasHalves)) {
      Values.push_back(Value.str());
      continue;
    }
    const std::string &Low = Values.emplace_back("low" + std::to_string(Values.size()));
    // The narrowest register has 16 bits.
    const unsigned Bits = std::max(Stored, 16U);
    Before +=
        Width == 16
            ? formatv(".reg .b16 {0}; and.b16 {0}, {1}, 255; ", Low, Value).str()
            : formatv(".reg .b{2} {0}; cvt.u{2}.u{3} {0}, {1}; ", Low, Value, Bits, Width).str();
  }
  if (Before.empty())
    return std::nullopt;
  const std::string List = join(Values, ", ");
  return "\t{ " + Before + Head.str() + "], " + (Values.size() > 1 ? "{" + List + "}" : List) +
         "; }";
}

/// `ptxas` keeps a 16-bit negation in 32 bits, and then takes -(-32768) for 32768.
std::optional<std::string> widenNegation(StringRef Line) {
  Line = Line.trim();
  const StringRef Operation = Line.take_front(3);
  if ((!Line.consume_front("neg.s16") && !Line.consume_front("abs.s16")) || Line.count(';') != 1)
    return std::nullopt;
  const auto [Result, Operand] = Line.trim("; \t").split(", ");
  return ("\t{ .reg .b32 wide; cvt.s32.s16 wide, " + Operand + "; " + Operation +
          ".s32 wide, wide; cvt.u16.u32 " + Result + ", wide; }")
      .str();
}

} // namespace

std::string repairPtx(StringRef Ptx) {
  const bool HasHalves =
      any_of(ArrayRef<StringRef>{"f16", ".e4m3", ".e5m2", ".e2m", ".e3m2", ".ue8m0"},
             [&](StringRef Type) { return Ptx.contains(Type); });
  std::string Result;
  for (const StringRef Line : split(Ptx.rtrim('\n'), '\n')) {
    if (const std::optional<std::string> Narrowed = narrowStore(Line, HasHalves))
      Result += *Narrowed;
    else if (const std::optional<std::string> Widened = widenNegation(Line))
      Result += *Widened;
    else
      Result += Line;
    Result += '\n';
  }
  return Result;
}

} // namespace cxo
