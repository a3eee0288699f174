// Appends operations to a Tile IR program. Scalars and tiles are alike to it.
#pragma once

#include "tile/Opcodes.h"

namespace cxo::tile {

using Op = detail::tiling::op;

/// A value of the program.
struct Term {
  unsigned Id = 0;
  TileType Type;
  /// For a scalar integer or address: its value if that is known, and how many low bits are zero.
  std::optional<std::int64_t> Known;
  unsigned Zeros = 0;
};

using Terms = llvm::SmallVector<Term, 4>;

class Builder {
public:
  explicit Builder(Program &P) : P(P), Into(&P.Body) {}

  /// Makes a value, and adds it to an operation's results or a region's arguments.
  Term define(std::vector<Definition> &Among, const TileType &Type);
  /// The reference lasts until the next operation is added.
  Operation &add(const Opcode &Code, llvm::ArrayRef<Term> Operands, Attributes Fixed = {});
  Term emit(const Opcode &Code, const TileType &Type, llvm::ArrayRef<Term> Operands,
            Attributes Fixed = {});

  /// Every element has these bits, or for a float this value.
  Term integer(const TileType &Type, std::int64_t Value);
  Term real(const TileType &Type, double Value);
  /// Some value of a type, for a path on which none is used.
  Term filler(const TileType &Type);

  Term reshape(const Term &X, const Shape &To);
  /// Adds leading axes first.
  Term broadcast(const Term &X, const Shape &To);
  Term convert(const Term &X, Kind From, Kind To);
  Term assumeMultiple(const Term &X, std::uint64_t Divisor);
  Term assumeNotNegative(const Term &X);

  /// Any operation from `Op::add` to `Op::fast_tanh`.
  Term compute(Op Which, bool Signed, llvm::ArrayRef<Term> Operands);
  /// `Which` is a comparison. With `Unordered`, it holds for a NaN.
  Term compareFloats(Op Which, bool Unordered, const Term &A, const Term &B);

  Program &P;
  Region *Into;
  Place Where;
  /// Whether every `float` operation that has an approximation uses it.
  bool FastMath = false;

private:
  Term constant(const TileType &Type, std::uint64_t Bits, const llvm::Twine &Text);
  Term computeIntegers(Op Which, bool Signed, llvm::ArrayRef<Term> Operands);
  Term computeFloats(Op Which, llvm::ArrayRef<Term> Operands);
};

} // namespace cxo::tile
