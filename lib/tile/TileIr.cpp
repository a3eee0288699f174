// Types, attributes, and the text form, which follows NVIDIA's but is only for people and tests.
#include "tile/TileIr.h"

#include "support/Path.h"
#include "tile/Opcodes.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/LEB128.h"
#include "llvm/Support/raw_ostream.h"

#include <numeric>

using namespace llvm;

namespace cxo::tile {
namespace {

struct ElementInfo {
  const char *Name;
  unsigned Tag, Bits;
};

/// In the order of `Kind`.
constexpr ElementInfo Elements[] = {
    {"i1", 0, 1},         {"i8", 1, 8},        {"i8", 1, 8},        {"i16", 2, 16},
    {"i16", 2, 16},       {"i32", 3, 32},      {"i32", 3, 32},      {"i64", 4, 64},
    {"i64", 4, 64},       {"f16", 5, 16},      {"bf16", 6, 16},     {"f32", 7, 32},
    {"f64", 9, 64},       {"tf32", 8, 32},     {"f8E4M3FN", 10, 8}, {"f8E5M2", 11, 8},
    {"f8E8M0FNU", 18, 8}, {"f4E2M1FN", 19, 4}, {"token", 17, 0}};
static_assert(std::size(Elements) == to_underlying(Kind::token) + 1);

enum TypeTag : std::uint8_t { PointerTag = 12, TileTag, ViewTag, PartitionTag };

std::string extentsText(ArrayRef<Extent> Extents, StringRef Between) {
  return join(map_range(Extents, [](Extent E) { return E ? std::to_string(*E) : "?"; }), Between);
}

std::string shapeText(const Shape &Extents) {
  return extentsText(SmallVector<Extent>(Extents.begin(), Extents.end()), "x");
}

Shape stored(ArrayRef<Extent> Extents) {
  return Shape(map_range(Extents, [](Extent E) { return E.value_or(INT64_MIN); }));
}

std::string declare(const Program &P, ArrayRef<Definition> Values) {
  const auto One = [&](Definition D) { return "%" + utostr(D.Id) + ": " + P.TypeNames[D.Type]; };
  return join(map_range(Values, One), ", ");
}

void print(raw_ostream &Out, const Program &P, const Region &Block, unsigned Depth, bool Lines) {
  for (const Operation &Op : Block.Operations) {
    if (Lines && Op.Where.Line != 0)
      Out.indent(2 * Depth) << "// at " << Op.Where.Line << ' '
                            << absolutePath(Op.Where.File, Op.Where.Directory) << '\n';
    Out.indent(2 * Depth);
    interleaveComma(Op.Results, Out, [&](Definition D) { Out << '%' << D.Id; });
    Out << (Op.Results.empty() ? "" : " = ") << Op.Code->Name;
    ListSeparator Comma(",");
    for (const Operand Each : Op.Operands)
      if (!Each.IsCount)
        Out << Comma << " %" << Each.Number;
    Out << Op.Fixed.Text << (Op.Results.empty() ? "" : " : ");
    interleaveComma(Op.Results, Out, [&](Definition D) { Out << P.TypeNames[D.Type]; });
    for (const Region &Inner : Op.Regions) {
      if (&Inner != &Op.Regions.front())
        Out << " else";
      if (!Inner.Arguments.empty())
        Out << " (" << declare(P, Inner.Arguments) << ")";
      Out << " {\n";
      print(Out, P, Inner, Depth + 1, Lines);
      Out.indent(2 * Depth) << "}";
    }
    Out << "\n";
  }
}

} // namespace

bool isFloat(Kind Element) { return Element >= Kind::f16 && Element < Kind::token; }
bool isSigned(Kind Element) { return Element <= Kind::u64 && to_underlying(Element) % 2 != 0; }
unsigned bitsOf(Kind Element) { return Elements[to_underlying(Element)].Bits; }

TileType::TileType(Kind Given, Shape Extents, bool Pointer)
    : Element(Given), Extents(std::move(Extents)), Pointer(Pointer) {
  if (Given != Kind::boolean && Given <= Kind::u64 && !isSigned(Given))
    Element = static_cast<Kind>(to_underlying(Given) - 1);
}

TileType TileType::decode(std::uint64_t Code) {
  Shape Extents;
  for (unsigned Axis = 0; Axis < (Code >> 8 & 0xff); ++Axis)
    Extents.push_back(std::int64_t{1} << (Code >> (16 + 8 * Axis) & 0xff));
  return TileType(static_cast<Kind>(Code & 0xff), Extents);
}

std::int64_t TileType::size() const {
  return std::accumulate(Extents.begin(), Extents.end(), std::int64_t{1}, std::multiplies());
}

Attributes &Attributes::number(std::uint64_t Value, const Twine &Meaning) {
  raw_string_ostream Out(Bytes);
  encodeULEB128(Value, Out);
  return note(Meaning);
}

Attributes &Attributes::signedNumber(std::int64_t Value) {
  return number(static_cast<std::uint64_t>(Value) << 1 ^ static_cast<std::uint64_t>(Value >> 63));
}

Attributes &Attributes::list(ArrayRef<std::int64_t> Values, unsigned Width) {
  number(Values.size());
  for (const std::int64_t Value : Values)
    for (unsigned Byte = 0; Byte < Width; ++Byte)
      Bytes += static_cast<char>(Value >> 8 * Byte);
  return *this;
}

Attributes &Attributes::note(const Twine &Meaning) {
  if (const std::string Words = Meaning.str(); !Words.empty())
    Text += " " + Words;
  return *this;
}

unsigned Table::add(const std::string &Bytes) {
  const auto [Found, IsNew] = Places.try_emplace(Bytes, Items.size());
  if (IsNew)
    Items.push_back(Bytes);
  return Found->second;
}

TypeId Program::addType(const Attributes &Encoded, const Twine &Text) {
  const TypeId Id = Types.add(Encoded.Bytes);
  if (Id == TypeNames.size())
    TypeNames.push_back(Text.str());
  return Id;
}

TypeId Program::scalarType(Kind Element) {
  const ElementInfo &Info = Elements[to_underlying(Element)];
  return addType(Attributes().number(Info.Tag), Info.Name);
}

TypeId Program::type(const TileType &Type) {
  TypeId Element = scalarType(Type.Element);
  if (Type.Element == Kind::token)
    return Element;
  if (Type.Pointer)
    Element =
        addType(Attributes().number(PointerTag).number(Element), "ptr<" + TypeNames[Element] + ">");
  return addType(Attributes().number(TileTag).number(Element).list(Type.Extents, 8),
                 "tile<" + shapeText(Type.Extents) + (Type.Extents.empty() ? "" : "x") +
                     TypeNames[Element] + ">");
}

TypeId Program::viewType(Kind Element, ArrayRef<Extent> Extents, ArrayRef<Extent> Strides) {
  const TypeId Each = scalarType(Element);
  return addType(
      Attributes().number(ViewTag).number(Each).list(stored(Extents), 8).list(stored(Strides), 8),
      "tensor_view<" + extentsText(Extents, "x") + "x" + TypeNames[Each] + ", strides=[" +
          extentsText(Strides, ",") + "]>");
}

TypeId Program::partitionType(TypeId View, const Shape &Tile,
                              std::optional<detail::tiling::fill> Padding) {
  static constexpr const char *Paddings[] = {"zero", "neg_zero", "nan", "pos_inf", "neg_inf"};
  Shape Axes(Tile.size());
  std::iota(Axes.begin(), Axes.end(), 0);
  Attributes Encoded;
  Encoded.number(PartitionTag).number(Padding.has_value()).list(Tile, 4).number(View).list(Axes, 4);
  if (Padding)
    Encoded.number(to_underlying(*Padding),
                   Twine("padding_value=") + Paddings[to_underlying(*Padding)] + ",");
  return addType(Encoded, "partition_view<tile=(" + shapeText(Tile) + ")," + Encoded.Text + " " +
                              TypeNames[View] + ">");
}

void Program::addHints(Attributes &To, ArrayRef<std::pair<StringRef, unsigned>> Given) {
  To.number(1).number(Strings.add("default")).number(code::DictionaryTag).number(Given.size());
  for (const auto &[Key, Value] : Given) {
    To.number(Strings.add(Key.str()), Key + "=" + Twine(Value));
    if (Key == "allow_tma")
      To.number(code::BoolTag).number(Value);
    else
      To.number(code::IntegerTag).number(scalarType(Kind::i32)).number(Value);
  }
}

std::string Program::text(bool Lines) const {
  std::string Text = Notes;
  raw_string_ostream Out(Text);
  Out << "entry @" << Name << "(" << declare(*this, Body.Arguments) << ")" << Hints.Text << " {\n";
  print(Out, *this, Body, 1, Lines);
  Out << "}\n";
  return Text;
}

} // namespace cxo::tile
