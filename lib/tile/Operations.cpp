// The tile primitives, most of which are one Tile IR operation.
#include "ir/Rewrite.h"
#include "tile/Translator.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace cxo::tile {
namespace {

using detail::tiling::semantics;
using detail::tiling::update;

constexpr unsigned LongestLatency = 10;

void addOrdering(Attributes &To, AccessDetail Detail) {
  static constexpr const char *Orderings[] = {"weak", "relaxed", "acquire", "release", "acq_rel"};
  static constexpr const char *Scopes[] = {"tl_blk", "device", "sys"};
  To.number(to_underlying(Detail.ordering), Orderings[to_underlying(Detail.ordering)]);
  if (Detail.ordering != semantics::weak)
    To.number(to_underlying(Detail.scope), Scopes[to_underlying(Detail.scope)]);
}

void addMode(Attributes &To, update Change, Kind Element) {
  static constexpr const char *Modes[] = {"and", "or",  "xor",  "add",  "addf",
                                          "max", "min", "umax", "umin", "xchg"};
  const unsigned Unsigned = isSigned(Element) ? 0 : 2;
  // In the order of `update`.
  const unsigned Numbers[] = {isFloat(Element) ? 4U : 3U, 6 + Unsigned, 5 + Unsigned, 0, 1, 2, 9};
  const unsigned Mode = Numbers[to_underlying(Change)];
  To.number(Mode, Modes[Mode]);
}

void addList(Operation &To, ArrayRef<Term> Items) {
  To.Operands.push_back({static_cast<unsigned>(Items.size()), true});
  for (const Term &Each : Items)
    To.Operands.push_back({Each.Id});
}

bool hasToken(const Primitive &Access) { return !isa<Constant>(Access[0]); }

/// 1 where Tile IR leaves the division undefined, as for the zeros that pad a ragged tile.
Term safeDivisor(Builder &B, const Term &Dividend, const Term &Divisor, bool Signed) {
  if (Divisor.Known.value_or(0) > 0)
    return Divisor;
  const TileType &Type = Divisor.Type;
  const auto Is = [&](const Term &X, std::int64_t Value) {
    return B.compute(Op::equal, false, {X, B.integer(Type, Value)});
  };
  Term Undefined = Is(Divisor, 0);
  if (Signed) {
    const Term Overflows = B.compute(
        Op::bit_and, false, {Is(Dividend, minIntN(bitsOf(Type.Element))), Is(Divisor, -1)});
    Undefined = B.compute(Op::bit_or, false, {Undefined, Overflows});
  }
  return B.emit(code::Select, Type, {Undefined, B.integer(Type, 1), Divisor});
}

std::string escapePercents(StringRef Text) {
  std::string Escaped;
  for (const char Letter : Text)
    Escaped.append(Letter == '%' ? 2 : 1, Letter);
  return Escaped;
}

StringRef conversionFor(Kind Element) {
  if (isFloat(Element))
    return "%lf";
  if (bitsOf(Element) == 64)
    return isSigned(Element) ? "%lld" : "%llu";
  return isSigned(Element) ? "%d" : "%u";
}

/// Removes the text up to the end of the next conversion from `Format`, and returns it.
StringRef takeConversion(StringRef &Format) {
  std::size_t At = Format.find('%');
  while (Format.substr(At).starts_with("%%"))
    At = Format.find('%', At + 2);
  const StringRef Taken = Format.take_front(Format.find_first_of("diouxXaAeEfgGcs", At) + 1);
  Format = Format.drop_front(Taken.size());
  return Taken;
}

} // namespace

Terms Translator::operandsOf(const Primitive &Call, unsigned First) {
  Terms All;
  for (unsigned Index = First; Index < Call.size(); ++Index) {
    All.push_back(termOf(*Call[Index]));
    // An operand that is left of a tile which was never made, or was overwritten as bytes.
    if (Index == 0 && All.back().Type.Extents.empty() && All.back().Type.Element != Kind::token)
      refuseStorage();
  }
  return All;
}

Term Translator::translatePrimitive(const Primitive &Call) {
  require(Call.Element);
  const std::optional<std::uint64_t> Detail = Call.detail();
  if (!Detail)
    return refuse("choose the padding, hints or memory order of an access at run time",
                  "make them constants");
  const TileType &Type = Call.Type;
  const auto Source = static_cast<Kind>(*Detail & 0xff);
  switch (Call.Which) {
  case Op::splat:
    return splat(Call);
  case Op::iota:
    return B.reshape(B.emit(code::Iota, Type.with(Shape{Type.size()}), {}), Type.Extents);
  case Op::reduce:
  case Op::scan:
  case Op::reverse_scan:
    return fold(Call, *Detail);
  case Op::token_of:
    return Tokens.lookup(Call[0]);
  case Op::load:
  case Op::store:
    return accessTile(Call, std::bit_cast<AccessDetail>(*Detail));
  case Op::gather:
  case Op::scatter:
  case Op::update:
  case Op::compare_exchange:
    return accessPlaces(Call, std::bit_cast<AccessDetail>(*Detail));
  case Op::print:
    return print(Call, *Detail != 0);
  default:
    break;
  }

  const Terms Operands = operandsOf(Call);
  if (Failed)
    return {};
  switch (Call.Which) {
  case Op::broadcast:
    return B.broadcast(Operands[0], Type.Extents);
  case Op::reshape:
    return B.reshape(Operands[0], Type.Extents);
  case Op::permute: {
    Shape Order;
    for (unsigned Axis = 0; Axis < Type.Extents.size(); ++Axis)
      Order.push_back(static_cast<std::int64_t>(*Detail >> 4 * Axis & 15));
    return B.emit(
        code::Permute, Type, Operands,
        Attributes().list(Order, 4).note("[" + join(map_range(Order, itostr), ", ") + "]"));
  }
  case Op::concat:
    return B.emit(code::Cat, Type, Operands, Attributes().number(*Detail, "dim=" + Twine(*Detail)));
  case Op::extract:
    return Operands[0].Type == Type ? Operands[0] : B.emit(code::Extract, Type, Operands);
  case Op::convert:
    return B.convert(Operands[0], Source, Call.Element);
  case Op::bit_cast:
    return Operands[0].Type == Type ? Operands[0] : B.emit(code::Bitcast, Type, Operands);
  case Op::unpack:
    return B.reshape(B.emit(code::Unpack, Type.with(Shape{Type.size()}),
                            B.reshape(Operands[0], {Operands[0].Type.size()})),
                     Type.Extents);
  case Op::select:
    return B.emit(code::Select, Type, Operands);
  case Op::mma:
    if (isFloat(Source))
      return B.emit(code::MmaF, Type, Operands, Attributes().number(/*sums exactly*/ 0));
    return B.emit(
        code::MmaI, Type, Operands,
        Attributes().number(isSigned(Source)).number(isSigned(static_cast<Kind>(*Detail >> 8))));
  case Op::mma_scaled:
    require(Kind::e8m0);
    return B.emit(code::MmaScaled, Type, Operands);
  case Op::make_token:
    return B.filler(Type);
  case Op::join_tokens:
    return B.emit(code::JoinTokens, Type, Operands);
  default:
    return computeElements(Call, Source);
  }
}

Term Translator::splat(const Primitive &Call) {
  Value *Given = Call[0];
  if (const auto *Number = dyn_cast<ConstantInt>(Given))
    return B.integer(Call.Type, Number->getSExtValue());
  if (const auto *Number = dyn_cast<ConstantFP>(Given))
    return B.real(Call.Type, Number->getValueAPF().convertToDouble());
  if (isa<FPExtInst>(Given))
    Given = cast<User>(Given)->getOperand(0);
  Term One = scalar(*Given);
  // It is a value of the tile's own type, so no step rounds.
  if (isFloat(Call.Element) && Call.Element != Kind::f64)
    One = B.convert(One, One.Type.Element, Kind::f32);
  const Kind From = One.Type.Element;
  if (bitsOf(Call.Element) < 8 && Call.Element != Kind::boolean)
    return B.convert(B.broadcast(One, Call.Type.Extents), From, Call.Element);
  return B.broadcast(B.convert(One, From, Call.Element), Call.Type.Extents);
}

Term Translator::computeElements(const Primitive &Call, Kind Element) {
  Terms Operands = operandsOf(Call);
  if (!isFloat(Element) && (Call.Which == Op::divide || Call.Which == Op::remainder))
    Operands[1] = safeDivisor(B, Operands[0], Operands[1], isSigned(Element));
  // As in SIMT kernels, a product that only a sum uses is not rounded.
  const bool Fuses = U.Options.Fmad && (Element == Kind::f32 || Element == Kind::f64) &&
                     (Call.Which == Op::add || Call.Which == Op::subtract);
  for (unsigned Side = 0; Fuses && Side < 2; ++Side) {
    const std::optional<Primitive> Product = primitiveAt(*Call[Side]);
    if (!Product || Product->Which != Op::multiply || !Product->Call->hasOneUse() ||
        Product->Call->getParent() != Call.Call->getParent())
      continue;
    Terms Fused = operandsOf(*Product);
    Fused.push_back(Operands[1 - Side]);
    if (Term &Taken = Fused[Side == 0 ? 2 : 0]; Call.Which == Op::subtract)
      Taken = B.compute(Op::negate, true, Taken);
    return B.compute(Op::fma, true, Fused);
  }
  return B.compute(Call.Which, isSigned(Element), Operands);
}

Term Translator::fold(const Primitive &Call, unsigned Axis) {
  const Term X = termOf(*Call[0]);
  const TileType Each(Call.Element);
  Attributes Fixed;
  Fixed.number(Axis, "dim=" + Twine(Axis));
  if (Call.Which != Op::reduce)
    Fixed.number(Call.Which == Op::reverse_scan, Call.Which == Op::scan ? "" : "reverse");
  Fixed.number(/*identities*/ 1);
  if (const auto *Integer = dyn_cast<ConstantInt>(Call[1])) {
    const std::uint64_t Bits = Integer->getValue().getLoBits(bitsOf(Call.Element)).getZExtValue();
    Fixed.number(code::IntegerTag).number(B.P.scalarType(Call.Element));
    Fixed.number(Bits, "identity=" + Twine(Bits));
  } else if (const auto *Real = dyn_cast<ConstantFP>(Call[1])) {
    const double Identity = Real->getValueAPF().convertToDouble();
    Fixed.number(code::FloatTag).number(B.P.scalarType(Call.Element));
    Fixed.note("identity=" + std::to_string(Identity));
    Fixed.signedNumber(Call.Element == Kind::f64
                           ? bit_cast<std::int64_t>(Identity)
                           : bit_cast<std::uint32_t>(static_cast<float>(Identity)));
  } else {
    return refuse("choose the identity of a reduction or a scan at run time", "make it a constant");
  }
  auto *Combine = dyn_cast<Function>(Call[2]);
  if (!Combine || X.Type.Extents.size() <= Axis)
    return refuseStorage();

  Region Body;
  Region *Outside = std::exchange(B.Into, &Body);
  for (const Argument &Param : Combine->args())
    bind(Param, B.define(Body.Arguments, Each));
  translateBody(*Combine);
  B.Into = Outside;
  moveTo(*Call.Call);

  Shape Left = X.Type.Extents;
  if (Call.Which == Op::reduce)
    Left.erase(Left.begin() + Axis);
  Operation &Fold = B.add(Call.Which == Op::reduce ? code::Reduce : code::Scan, X, Fixed);
  Fold.Regions.push_back(std::move(Body));
  return B.reshape(B.define(Fold.Results, X.Type.with(Left)), Call.Type.Extents);
}

Term Translator::typedAddress(Value &Address, Kind Element) {
  const Term Bytes = scalar(Address);
  const TileType Type(Element, {}, true);
  const Term Typed = Type == Bytes.Type ? Bytes : B.emit(code::PtrToPtr, Type, Bytes);
  constexpr unsigned Aligned = detail::tiling::alignment;
  return Bytes.Zeros >= Log2_32(Aligned) ? B.assumeMultiple(Typed, Aligned) : Typed;
}

Term Translator::finishAccess(const Primitive &Call, Operation &Access, bool HasResult) {
  if (hasToken(Call))
    Access.Operands.push_back({Bound.lookup(Call[0]).Id});
  const Term Result = HasResult ? B.define(Access.Results, Call.Type) : Term();
  Tokens[Call.Call] = B.define(Access.Results, TileType());
  return Result;
}

Term Translator::accessTile(const Primitive &Call, AccessDetail Detail) {
  if (Detail.latency > LongestLatency || Detail.padding > detail::tiling::fill::negative_infinity)
    return refuse("use these options", "a latency is from 1 to 10, or 0 for no hint");
  const unsigned Rank = Call.Type.Extents.size();
  const bool Loads = Call.Which == Op::load;
  const Term Address = typedAddress(*Call[1], Call.Element);
  const Terms Given = operandsOf(Call, 2);
  if (!Loads && Given.back().Type != Call.Type)
    return refuseStorage();

  // The extents, and then the strides. A type can state only positive ones.
  SmallVector<Extent> Stated[2];
  Terms Varying[2];
  for (unsigned Index = 0; Index < 2 * Rank; ++Index) {
    const bool Fixed = Given[Index].Known.value_or(0) > 0;
    Stated[Index / Rank].push_back(Fixed ? Given[Index].Known : std::nullopt);
    if (!Fixed)
      Varying[Index / Rank].push_back(Given[Index]);
  }
  const TypeId ViewType = B.P.viewType(Call.Element, Stated[0], Stated[1]);
  const unsigned View = B.P.Values++, Parts = B.P.Values++;
  Operation &Whole = B.add(code::TensorView, Address);
  addList(Whole, Varying[0]);
  addList(Whole, Varying[1]);
  Whole.Results.push_back({View, ViewType});
  Operation &Cut = B.add(code::PartitionView, {});
  Cut.Operands.push_back({View});
  Cut.Results.push_back(
      {Parts, B.P.partitionType(ViewType, Call.Type.Extents,
                                Loads ? std::optional(Detail.padding) : std::nullopt)});

  SmallVector<std::pair<StringRef, unsigned>> Hints;
  if (Detail.no_tma)
    Hints.emplace_back("allow_tma", 0);
  if (Detail.latency)
    Hints.emplace_back("latency", Detail.latency);
  Attributes Fixed;
  addOrdering(Fixed.number(!Hints.empty() << 1 | hasToken(Call) << 2), Detail);
  if (!Hints.empty())
    B.P.addHints(Fixed, Hints);
  Operation &Access = B.add(Loads ? code::LoadView : code::StoreView,
                            ArrayRef(Given).take_back(Loads ? 0 : 1), Fixed);
  Access.Operands.push_back({Parts});
  addList(Access, ArrayRef(Given).slice(2 * Rank, Rank));
  return finishAccess(Call, Access, Loads);
}

Term Translator::accessPlaces(const Primitive &Call, AccessDetail Detail) {
  const TileType &Type = Call.Type;
  const Term Base = B.broadcast(typedAddress(*Call[1], Call.Element), Type.Extents);
  const Term Places =
      B.emit(code::Offset, Base.Type, {Base, termOf(*Call[2], Type.with(Kind::i64))});
  const Term Mask = termOf(*Call[3], Type.with(Kind::boolean)), Values = termOf(*Call[4], Type);
  const unsigned Scoped = Detail.ordering != semantics::weak, Waits = hasToken(Call);

  // The first number says which of its optional parts an operation has.
  Attributes Fixed;
  if (Call.Which == Op::gather) {
    addOrdering(Fixed.number(Scoped | 4 | 8 | Waits << 4), Detail);
    return finishAccess(Call, B.add(code::LoadPtr, {Places, Mask, Values}, Fixed), true);
  }
  if (Call.Which == Op::scatter) {
    addOrdering(Fixed.number(Scoped | 4 | Waits << 3), Detail);
    return finishAccess(Call, B.add(code::StorePtr, {Places, Values, Mask}, Fixed), false);
  }
  addOrdering(Fixed.number(1 | Waits << 1), Detail);
  if (Call.Which == Op::compare_exchange) {
    const Term Expected = termOf(*Call[5], Type);
    return finishAccess(Call, B.add(code::AtomicCas, {Places, Expected, Values, Mask}, Fixed),
                        true);
  }
  addMode(Fixed, Detail.change, Call.Element);
  return finishAccess(Call, B.add(code::AtomicRmw, {Places, Values, Mask}, Fixed), true);
}

Term Translator::print(const Primitive &Call, bool HasFormat) {
  const unsigned Count = HasFormat ? Call.size() - 2 : Call.size() / 2;
  StringRef Rest = HasFormat ? constantText(Call[1]).value_or("") : "";
  std::string Format;
  Terms Values;
  for (unsigned Index = 0; Index < Count; ++Index) {
    Value &Item = *Call[Call.size() - Count + Index];
    const StringRef Part = takeConversion(Rest);
    if (!Item.getType()->isPointerTy()) {
      Format += HasFormat ? Part
                          : conversionFor(static_cast<Kind>(
                                cast<ConstantInt>(Call[1 + Index])->getZExtValue()));
      Values.push_back(termOf(Item));
      continue;
    }
    const std::optional<StringRef> Text = constantText(&Item);
    if (!Text || (HasFormat && !Part.ends_with("%s")))
      return refuse("print a string that is not a literal, or pad one");
    Format += Part.drop_back(HasFormat ? 2 : 0).str() + escapePercents(*Text);
  }
  Format += Rest;

  std::string Shown;
  raw_string_ostream(Shown).write_escaped(Format);
  Attributes Fixed;
  Fixed.number(hasToken(Call)).number(B.P.Strings.add(Format), "\"" + Shown + "\"");
  Operation &Print = B.add(code::Print, {}, Fixed);
  addList(Print, Values);
  return finishAccess(Call, Print, false);
}

} // namespace cxo::tile
