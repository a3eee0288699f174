// The calls through which LLVM IR holds tile operations: see <cxo/detail/tile/primitives.hpp>.
#pragma once

#include "ir/KernelInfo.h"
#include "tile/Builder.h"

#include "llvm/IR/IRBuilder.h"

#include <bit>

namespace cxo::tile {

using AccessDetail = detail::tiling::access_detail;

inline constexpr llvm::StringLiteral PureName = "__cxo_tile", AccessName = "__cxo_tile_access",
                                     IndexName = "__cxo_tile_index",
                                     StorageName = "__cxo_tile_storage";
/// Stands for output that Tile IR cannot format.
inline constexpr llvm::StringLiteral UnprintableName = "__cxo_tile_unprintable";
/// The hidden arguments of an entry: see `abi::TileCode`.
inline constexpr llvm::StringLiteral StateName = "__cxo_tile_state", TagName = "__cxo_tile_tag",
                                     NumberName = "__cxo_tile_launch";
/// Followed by "ctaid.x", "nctaid.x" and so on.
inline constexpr llvm::StringLiteral RegisterPrefix = "__cxo_nvvm.read.ptx.sreg.";

/// A call of `__cxo_tile` or `__cxo_tile_access`.
struct Primitive {
  static constexpr unsigned FirstOperand = 3;

  llvm::CallBase *Call;
  Op Which;
  /// As the call states it.
  Kind Element;
  TileType Type;

  unsigned size() const { return Call->arg_size() - FirstOperand; }
  llvm::Value *operator[](unsigned Index) const {
    return Call->getArgOperand(FirstOperand + Index);
  }
  bool isAccess() const { return Which >= Op::load; }
  bool reads() const { return Which == Op::load || Which == Op::gather; }
  /// None unless it is a constant.
  std::optional<std::uint64_t> detail() const;
};

std::optional<Primitive> primitiveAt(llvm::Value &V);

/// None for a type that Tile IR lacks.
std::optional<TileType> scalarTypeOf(const llvm::Type &Type);

/// A call whose type is one `Element`.
llvm::CallInst *emitPrimitive(llvm::IRBuilderBase &B, const llvm::Twine &Name, llvm::Type *Result,
                              Op Which, Kind Element, std::uint64_t Detail,
                              llvm::ArrayRef<llvm::Value *> Operands);

/// `Which` is one of the operations on tokens.
llvm::Value *emitTokenOperation(llvm::IRBuilderBase &B, Op Which,
                                llvm::ArrayRef<llvm::Value *> Operands = {});

/// An access to one scalar, which has the type of `Values[0]`. A null `Token` leaves the access to
/// be put in order, and a null `Mask` is true.
llvm::CallInst *emitScalarAccess(llvm::IRBuilderBase &B, Op Which, AccessDetail Detail,
                                 llvm::Value *Token, llvm::Value *Address,
                                 llvm::ArrayRef<llvm::Value *> Values, llvm::Value *Mask = nullptr);

/// A scalar that is a parameter or lies within one.
struct Piece {
  unsigned Param = 0, Offset = 0, Size = 0;

  auto operator<=>(const Piece &) const = default;
};

std::optional<Piece> pieceAt(const llvm::Value &V);

/// The pieces of a `tensor_view`.
struct TensorPieces {
  explicit TensorPieces(const KernelSlice &Tensor);

  Piece Address;
  llvm::SmallVector<Piece, 4> Extents, Strides;
};

/// What is known of a piece, as in `abi::TileArgument`.
struct Fact {
  unsigned Multiple = 1;
  std::uint64_t Least = 0, Most = UINT64_MAX;
};

/// What `tensor_view::is_aligned` means for the pieces of a kernel's tensors.
std::vector<std::pair<Piece, Fact>> alignmentFacts(const KernelInfo &Info);

/// Loads one of the pieces of a tensor, in an entry point.
llvm::Value *loadPiece(llvm::IRBuilderBase &B, Piece Wanted);

} // namespace cxo::tile
