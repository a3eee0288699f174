#include "tile/Builder.h"

#include "llvm/ADT/APFloat.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/Support/ErrorHandling.h"

using namespace llvm;

namespace cxo::tile {
namespace {

Attributes signedness(bool Signed) {
  return Attributes().number(Signed, Signed ? "signed" : "unsigned");
}

bool isComparison(Op Which) { return Which >= Op::equal && Which <= Op::greater_equal; }

Attributes predicate(Op Which) {
  static constexpr const char *Names[] = {"equal",        "not_equal",
                                          "less_than",    "less_than_or_equal",
                                          "greater_than", "greater_than_or_equal"};
  const unsigned Number = to_underlying(Which) - to_underlying(Op::equal);
  return Attributes().number(Number, Names[Number]);
}

const fltSemantics *semanticsOf(Kind Element) {
  switch (Element) {
  case Kind::f16:
    return &APFloat::IEEEhalf();
  case Kind::bf16:
    return &APFloat::BFloat();
  case Kind::f32:
    return &APFloat::IEEEsingle();
  case Kind::f64:
    return &APFloat::IEEEdouble();
  default:
    return nullptr;
  }
}

unsigned zerosAfter(Op Which, ArrayRef<Term> Operands) {
  const Term &A = Operands.front(), &B = Operands.back();
  switch (Which) {
  case Op::add:
  case Op::subtract:
  case Op::bit_or:
    return std::min(A.Zeros, B.Zeros);
  case Op::multiply:
    return std::min(A.Zeros + B.Zeros, 63U);
  case Op::bit_and:
    return std::max(A.Zeros, B.Zeros);
  case Op::shift_left:
    return std::min<unsigned>(A.Zeros + (B.Known.value_or(0) & 63), 63);
  default:
    return 0;
  }
}

} // namespace

Term Builder::define(std::vector<Definition> &Among, const TileType &Type) {
  Among.push_back({P.Values, P.type(Type)});
  return {P.Values++, Type, {}, 0};
}

Operation &Builder::add(const Opcode &Code, ArrayRef<Term> Operands, Attributes Fixed) {
  Into->Operations.push_back({&Code, {}, std::move(Fixed), {}, {}, Where});
  for (const Term &Each : Operands)
    Into->Operations.back().Operands.push_back({Each.Id});
  return Into->Operations.back();
}

Term Builder::emit(const Opcode &Code, const TileType &Type, ArrayRef<Term> Operands,
                   Attributes Fixed) {
  return define(add(Code, Operands, std::move(Fixed)).Results, Type);
}

Term Builder::constant(const TileType &Type, std::uint64_t Bits, const Twine &Text) {
  // One element stands for all.
  Shape Bytes;
  for (unsigned Bit = 0; Bit < bitsOf(Type.Element); Bit += 8)
    Bytes.push_back(static_cast<std::int64_t>(Bits >> Bit & 0xff));
  return emit(code::Constant, Type, {},
              Attributes().number(P.Constants.add(Attributes().list(Bytes, 1).Bytes), Text));
}

Term Builder::integer(const TileType &Type, std::int64_t Value) {
  const std::int64_t Exact = SignExtend64(Value, bitsOf(Type.Element));
  Term Made = constant(Type, Exact, Twine(Type.Element == Kind::boolean ? -Exact : Exact));
  Made.Known = Exact;
  Made.Zeros = std::min(countr_zero(static_cast<std::uint64_t>(Exact)), 63);
  return Made;
}

Term Builder::real(const TileType &Type, double Value) {
  const fltSemantics *Format = semanticsOf(Type.Element);
  if (!Format)
    return convert(real(Type.with(Kind::f32), Value), Kind::f32, Type.Element);
  APFloat Rounded(Value);
  bool Inexact = false;
  Rounded.convert(*Format, APFloat::rmNearestTiesToEven, &Inexact);
  SmallString<32> Text;
  Rounded.toString(Text);
  return constant(Type, Rounded.bitcastToAPInt().getZExtValue(), Text);
}

Term Builder::filler(const TileType &Type) {
  if (Type.Element == Kind::token)
    return emit(code::MakeToken, Type, {});
  if (Type.Pointer)
    return emit(code::IntToPtr, Type, integer(Type.with(Kind::i64), 0));
  return isFloat(Type.Element) ? real(Type, 0) : integer(Type, 0);
}

Term Builder::reshape(const Term &X, const Shape &To) {
  return X.Type.Extents == To ? X : emit(code::Reshape, X.Type.with(To), X);
}

Term Builder::broadcast(const Term &X, const Shape &To) {
  Shape Padded(To.size() - X.Type.Extents.size(), 1);
  Padded.append(X.Type.Extents);
  const Term Ranked = reshape(X, Padded);
  return Padded == To ? Ranked : emit(code::Broadcast, X.Type.with(To), Ranked);
}

Term Builder::convert(const Term &X, Kind From, Kind To) {
  const TileType Result = X.Type.with(To);
  if (Result == X.Type)
    return X;
  if (isFloat(From) && isFloat(To))
    return emit(code::FToF, Result, X,
                Attributes().number(To == Kind::e8m0 ? code::Up : code::NearestEven));
  if (isFloat(From))
    return emit(code::FToI, Result, X, signedness(isSigned(To)).number(code::IntegerToZero));
  if (isFloat(To))
    return emit(code::IToF, Result, X, signedness(isSigned(From)).number(code::NearestEven));
  Term Made = bitsOf(To) > bitsOf(From)
                  ? emit(code::ExtI, Result, X, signedness(isSigned(From)))
                  : emit(code::TruncI, Result, X, Attributes().number(/*may wrap*/ 0));
  Made.Zeros = X.Zeros;
  return Made;
}

Term Builder::assumeMultiple(const Term &X, std::uint64_t Divisor) {
  Attributes Fact;
  Fact.number(code::DivByTag).number(Divisor, "div_by<" + Twine(Divisor) + ">").number(0);
  Term Made = emit(code::Assume, X.Type, X, Fact);
  Made.Zeros = std::max<unsigned>(X.Zeros, countr_zero(Divisor));
  return Made;
}

Term Builder::assumeNotNegative(const Term &X) {
  Attributes Fact;
  Fact.number(code::BoundedTag).number(/*only a lower bound*/ 1, "bounded<0, ?>").signedNumber(0);
  Term Made = emit(code::Assume, X.Type, X, Fact);
  Made.Zeros = X.Zeros;
  return Made;
}

Term Builder::compareFloats(Op Which, bool Unordered, const Term &A, const Term &B) {
  return emit(code::CmpF, A.Type.with(Kind::boolean), {A, B},
              predicate(Which).number(!Unordered, Unordered ? "unordered" : "ordered"));
}

Term Builder::compute(Op Which, bool Signed, ArrayRef<Term> Operands) {
  if (isFloat(Operands.front().Type.Element))
    return computeFloats(Which, Operands);
  Term Made = computeIntegers(Which, Signed, Operands);
  Made.Zeros = zerosAfter(Which, Operands);
  return Made;
}

Term Builder::computeIntegers(Op Which, bool Signed, ArrayRef<Term> Operands) {
  const TileType &Type = Operands.front().Type;
  if (isComparison(Which))
    return emit(code::CmpI, Type.with(Kind::boolean), Operands,
                predicate(Which).number(Signed, Signed ? "signed" : "unsigned"));
  const auto Wrapping = [&](const Opcode &Code) {
    return emit(Code, Type, Operands, Attributes().number(0));
  };
  switch (Which) {
  case Op::add:
    return Wrapping(code::AddI);
  case Op::subtract:
    return Wrapping(code::SubI);
  case Op::multiply:
    return Wrapping(code::MulI);
  case Op::negate:
    return Wrapping(code::NegI);
  case Op::shift_left:
    return Wrapping(code::ShlI);
  case Op::divide:
    return emit(code::DivI, Type, Operands, signedness(Signed).number(code::Zero));
  case Op::remainder:
    return emit(code::RemI, Type, Operands, signedness(Signed));
  case Op::min:
    return emit(code::MinI, Type, Operands, signedness(Signed));
  case Op::max:
    return emit(code::MaxI, Type, Operands, signedness(Signed));
  case Op::shift_right:
    return emit(code::ShrI, Type, Operands, signedness(Signed));
  case Op::abs:
    return emit(code::AbsI, Type, Operands);
  case Op::bit_and:
    return emit(code::AndI, Type, Operands);
  case Op::bit_or:
    return emit(code::OrI, Type, Operands);
  case Op::bit_xor:
    return emit(code::XorI, Type, Operands);
  default:
    reportFatalInternalError("a tile operation does not take integers");
  }
}

Term Builder::computeFloats(Op Which, ArrayRef<Term> Operands) {
  const TileType &Type = Operands.front().Type;
  if (isComparison(Which))
    return compareFloats(Which, Which == Op::not_equal, Operands[0], Operands[1]);

  const bool Fast = Type.Element == Kind::f32 && (FastMath || Which >= Op::fast_divide);
  const auto Flush = [&] { return Attributes().number(Fast, Fast ? "flush_to_zero" : ""); };
  const auto Rounded = [&](const Opcode &Code) {
    return emit(Code, Type, Operands, Flush().number(code::NearestEven));
  };
  const auto Approximated = [&](const Opcode &Code, Attributes Fixed, code::Rounding Usual) {
    return emit(Code, Type, Operands,
                Fixed.number(Fast ? code::Approximate : Usual, Fast ? "rounding<approx>" : ""));
  };
  switch (Which) {
  case Op::add:
    return Rounded(code::AddF);
  case Op::subtract:
    return Rounded(code::SubF);
  case Op::multiply:
    return Rounded(code::MulF);
  case Op::fma:
    return Rounded(code::Fma);
  case Op::divide:
  case Op::fast_divide:
    return Approximated(code::DivF, Flush(), code::NearestEven);
  case Op::sqrt:
    return Approximated(code::Sqrt, Flush(), code::NearestEven);
  case Op::exp:
  case Op::fast_exp:
    return Approximated(code::Exp, {}, code::Full);
  case Op::tanh:
  case Op::fast_tanh:
    return Approximated(code::TanH, {}, code::Full);
  case Op::exp2:
  case Op::fast_exp2:
    return emit(code::Exp2, Type, Operands, Flush());
  case Op::rsqrt:
  case Op::fast_rsqrt:
    return emit(code::Rsqrt, Type, Operands, Flush());
  case Op::min:
  case Op::max:
    return emit(Which == Op::min ? code::MinF : code::MaxF, Type, Operands,
                Attributes().number(/*a number wins over a NaN*/ 0));
  default:
    break;
  }
  static constexpr std::pair<Op, const Opcode *> Plain[] = {
      {Op::remainder, &code::RemF}, {Op::negate, &code::NegF}, {Op::abs, &code::AbsF},
      {Op::log, &code::Log},        {Op::log2, &code::Log2},   {Op::sin, &code::Sin},
      {Op::cos, &code::Cos},        {Op::tan, &code::Tan},     {Op::sinh, &code::SinH},
      {Op::cosh, &code::CosH},      {Op::pow, &code::Pow},     {Op::atan2, &code::Atan2},
      {Op::floor, &code::Floor},    {Op::ceil, &code::Ceil}};
  for (const auto &[Each, Code] : Plain)
    if (Each == Which)
      return emit(*Code, Type, Operands);
  reportFatalInternalError("a tile operation does not take floats");
}

} // namespace cxo::tile
