// CUDA Tile IR in memory: one entry point, as a tree of operations, with its text and its bytecode.
// The numbers are those of bytecode version 13.3.
#pragma once

#include "ir/Diagnostic.h"

#include <cxo/detail/tile/primitives.hpp>

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/Twine.h"

#include <optional>
#include <string>
#include <vector>

namespace cxo::tile {

using Kind = detail::tiling::kind;
using Shape = llvm::SmallVector<std::int64_t, 4>;

bool isFloat(Kind Element);
bool isSigned(Kind Element);
unsigned bitsOf(Kind Element);

/// A tile, a scalar or a token. Integers have no sign.
struct TileType {
  /// A token.
  TileType() = default;
  explicit TileType(Kind Element, Shape Extents = {}, bool Pointer = false);
  /// From a `type_code`.
  static TileType decode(std::uint64_t Code);

  TileType with(Kind Other) const { return TileType(Other, Extents); }
  TileType with(Shape Other) const { return TileType(Element, std::move(Other), Pointer); }
  std::int64_t size() const;
  bool operator==(const TileType &) const = default;

  Kind Element = Kind::token;
  Shape Extents;
  /// It holds addresses of `Element`s.
  bool Pointer = false;
};

/// A place in the program's table of types.
using TypeId = unsigned;

struct Opcode {
  /// Which lists the bytecode gives the length of.
  enum Counts : std::uint8_t { None, Results, ResultsAndOperands };

  llvm::StringLiteral Name;
  unsigned Number;
  Counts Counted = None;
};

/// An operation's constant parts, as bytecode and as text.
struct Attributes {
  Attributes &number(std::uint64_t Value, const llvm::Twine &Meaning = "");
  Attributes &signedNumber(std::int64_t Value);
  /// A list of integers of `Width` bytes each.
  Attributes &list(llvm::ArrayRef<std::int64_t> Values, unsigned Width);
  Attributes &note(const llvm::Twine &Meaning);

  std::string Bytes, Text;
};

struct Definition {
  unsigned Id;
  TypeId Type;
};

struct Operand {
  unsigned Number;
  /// It is the length of the list that follows, and not a value's id.
  bool IsCount = false;
};

struct Operation;

struct Region {
  std::vector<Definition> Arguments;
  std::vector<Operation> Operations;
};

struct Operation {
  const Opcode *Code;
  std::vector<Definition> Results;
  Attributes Fixed;
  std::vector<Operand> Operands;
  std::vector<Region> Regions;
  Place Where;
};

/// Byte strings that are each stored once.
struct Table {
  unsigned add(const std::string &Bytes);

  std::vector<std::string> Items;
  llvm::StringMap<unsigned> Places;
};

/// A size or a stride in a view's type, if it is known there.
using Extent = std::optional<std::int64_t>;

struct Program {
  TypeId scalarType(Kind Element);
  TypeId type(const TileType &Type);
  TypeId viewType(Kind Element, llvm::ArrayRef<Extent> Extents, llvm::ArrayRef<Extent> Strides);
  TypeId partitionType(TypeId View, const Shape &Tile, std::optional<detail::tiling::fill> Padding);

  /// A dictionary of hints for every architecture.
  void addHints(Attributes &To, llvm::ArrayRef<std::pair<llvm::StringRef, unsigned>> Hints);

  /// With `Lines`, these say where each operation comes from.
  std::string text(bool Lines) const;
  std::string bytecode(bool Lines) const;

  std::string Name;
  Place Where;
  /// Empty, or from `addHints`.
  Attributes Hints;
  /// Comments that precede the text.
  std::string Notes;
  Region Body;
  Table Types, Strings, Constants;
  std::vector<std::string> TypeNames;
  unsigned Values = 0;

private:
  TypeId addType(const Attributes &Encoded, const llvm::Twine &Text);
};

} // namespace cxo::tile
