// Rewrites the instructions of `llc`'s that `ptxas` 13.0 refuses or assembles into wrong code.
#include "ptx/Ptx.h"

#include "llvm/ADT/DenseSet.h"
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

  // What is stored may be followed by a cache policy or an mbarrier.
  const StringRef Operands = Tail.ltrim(", \t");
  const std::size_t End = Operands.find_first_of(Operands.starts_with("{") ? "}" : ",;");
  std::string Before;
  SmallVector<std::string> Values;
  for (StringRef Value : split(Operands.take_front(End).ltrim('{'), ',')) {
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
         Operands.substr(End).ltrim('}').str() + " }";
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

/// A line that holds one instruction whose operands are scalars. Any other has no opcode.
struct Statement {
  StringRef Opcode;
  SmallVector<StringRef, 4> Operands;

  explicit Statement(StringRef Line) {
    Line = Line.trim();
    if (!Line.consume_back(";") || Line.find_first_of(";{[") != StringRef::npos)
      return;
    std::tie(Opcode, Line) = getToken(Line);
    for (const StringRef Operand : split(Line, ','))
      Operands.push_back(Operand.trim());
  }
};

/// `ptxas` can lose the constant operand of a packed addition if half of the sum is read alone.
std::optional<std::string> splitPackedSum(const Statement &Sum) {
  if (Sum.Opcode != "add.s16x2" || Sum.Operands.size() != 3)
    return std::nullopt;
  return formatv("\t{{ .reg .b16 half<4>; mov.b32 {{half0, half1}, {1}; "
                 "mov.b32 {{half2, half3}, {2}; add.s16 half0, half0, half2; "
                 "add.s16 half1, half1, half3; mov.b32 {0}, {{half0, half1}; }",
                 Sum.Operands[0], Sum.Operands[1], Sum.Operands[2])
      .str();
}

/// The registers whose values reach a signed 32-bit minimum or maximum.
DenseSet<StringRef> operandsOfExtremes(StringRef Function) {
  SmallVector<StringRef> Stack;
  DenseMap<StringRef, SmallVector<StringRef, 2>> CopiedFrom;
  for (const StringRef Line : split(Function, '\n')) {
    const Statement Each(Line);
    if (is_contained({"min.s32", "max.s32", "min.relu.s32", "max.relu.s32"}, Each.Opcode))
      append_range(Stack, drop_begin(Each.Operands));
    else if (Each.Opcode == "mov.b32")
      CopiedFrom[Each.Operands.front()].push_back(Each.Operands.back());
  }
  DenseSet<StringRef> Found;
  while (!Stack.empty())
    if (const StringRef Register = Stack.pop_back_val(); Found.insert(Register).second)
      append_range(Stack, CopiedFrom.lookup(Register));
  return Found;
}

/// When `ptxas` merges two minima or maxima into one instruction, it can drop an operand's
/// negation. It does not recognise one in this form.
std::optional<std::string> disguiseNegation(const Statement &Negation,
                                            const DenseSet<StringRef> &AtRisk) {
  if (Negation.Opcode != "neg.s32" || !AtRisk.contains(Negation.Operands.front()))
    return std::nullopt;
  return formatv("\t{{ .reg .b32 flipped; not.b32 flipped, {1}; add.s32 {0}, flipped, 1; }",
                 Negation.Operands.front(), Negation.Operands.back())
      .str();
}

/// With `--fast-math`, `llc` asks a comparison of bfloat16 values to flush, which PTX lacks.
std::optional<std::string> dropFlush(const Statement &Comparison) {
  const auto [Head, Width] = Comparison.Opcode.split(".ftz.bf16");
  if (!Head.starts_with("setp.") || Head == Comparison.Opcode)
    return std::nullopt;
  return ("\t" + Head + ".bf16" + Width + " \t" + join(Comparison.Operands, ", ") + ";").str();
}

/// In a file's name, `ptxas` takes a quote only by its number.
std::optional<std::string> escapeQuotes(StringRef Line) {
  if (!Line.ltrim().starts_with(".file"))
    return std::nullopt;
  std::string Escaped;
  while (!Line.empty()) {
    const StringRef Piece = Line.take_front(Line.front() == '\\' ? 2 : 1);
    Escaped += Piece == "\\\"" ? "\\042" : Piece;
    Line = Line.drop_front(Piece.size());
  }
  return Escaped;
}

std::string repairLine(StringRef Line, bool HasHalves, const DenseSet<StringRef> &AtRisk) {
  const Statement Parsed(Line);
  for (const std::optional<std::string> &Repaired :
       {narrowStore(Line, HasHalves), widenNegation(Line), splitPackedSum(Parsed),
        disguiseNegation(Parsed, AtRisk), dropFlush(Parsed), escapeQuotes(Line)})
    if (Repaired)
      return *Repaired;
  return Line.str();
}

} // namespace

std::string repairPtx(StringRef Ptx) {
  const bool HasHalves =
      any_of(ArrayRef<StringRef>{"f16", ".e4m3", ".e5m2", ".e2m", ".e3m2", ".ue8m0"},
             [&](StringRef Type) { return Ptx.contains(Type); });
  std::string Result;
  // Each function declares and numbers its registers anew.
  constexpr StringLiteral FunctionStart = "\n\t.reg .b32 \t%r<";
  ListSeparator Between(FunctionStart.drop_front());
  for (const StringRef Function : split(Ptx.rtrim('\n'), FunctionStart)) {
    Result += StringRef(Between);
    const DenseSet<StringRef> AtRisk = operandsOfExtremes(Function);
    for (const StringRef Line : split(Function, '\n'))
      Result += repairLine(Line, HasHalves, AtRisk) + '\n';
  }
  return Result;
}

} // namespace cxo
