// Turns one flattened kernel into Tile IR. Structure.cpp does its control flow, Scalars.cpp its
// ordinary instructions, Operations.cpp its tile primitives, and Translator.cpp its arguments.
#pragma once

#include "ir/Source.h"
#include "ir/Unit.h"
#include "tile/Primitives.h"

#include <map>

namespace cxo::tile {

using Facts = std::map<Piece, Fact>;

struct Translation {
  Program Code;
  std::vector<abi::TileArgument> Arguments;
};

/// What would let `Entry` run faster: aligned tensors, and what its preconditions say.
Facts usefulFacts(llvm::Function &Entry, const KernelInfo &Info);

/// For launches that meet `Assumed`. None after an error.
std::optional<Translation> translate(llvm::Function &Entry, const Facts &Assumed, Unit &U);

class Translator {
public:
  Translator(llvm::Function &Entry, Unit &U, Program &P);

  std::vector<abi::TileArgument> takeArguments(const Facts &Assumed);
  /// Ends with a return, or with a yield of the function's result.
  void translateBody(llvm::Function &F);
  /// Any instruction but a phi or a terminator.
  void translate(llvm::Instruction &I);

  TileType typeOf(const llvm::Value &V);
  Term termOf(llvm::Value &V);
  /// The same, where the value must have a certain type.
  Term termOf(llvm::Value &V, const TileType &Type);
  void bind(const llvm::Value &V, const Term &To) { Bound[&V] = To; }

  /// Makes `I` the source of the operations and errors that follow.
  void moveTo(const llvm::Instruction &I);
  /// Only the first is reported. The result stands for the value that could not be made.
  Term refuse(const llvm::Twine &What, const llvm::Twine &Help = "");
  bool failed() const { return Failed; }

  Builder B;
  /// False once there is a general loop. With a cluster, `tileiras` 13.3 gives some of those wrong
  /// results, and never finishes others.
  bool AllowsClusters = true;

private:
  void findTileTypes(llvm::Function &F);
  Term constantTerm(llvm::Constant &C);
  Term refuseStorage();
  Term refuseLocalMemory();
  void require(Kind Element);

  Term scalar(llvm::Value &V);
  Term translateScalar(llvm::Instruction &I);
  Term translateArithmetic(llvm::Instruction &I);
  Term translateCast(llvm::CastInst &Cast);
  Term translateComparison(llvm::CmpInst &Compare);
  Term translateAddress(llvm::GetElementPtrInst &Step);
  Term translateCall(llvm::CallBase &Call);
  Term refuseCall(llvm::CallBase &Call);
  Term refuseAccess(llvm::Instruction &I);

  Term translatePrimitive(const Primitive &Call);
  Terms operandsOf(const Primitive &Call, unsigned First = 0);
  Term splat(const Primitive &Call);
  Term computeElements(const Primitive &Call, Kind Element);
  Term fold(const Primitive &Call, unsigned Axis);
  Term typedAddress(llvm::Value &Address, Kind Element);
  Term accessTile(const Primitive &Call, AccessDetail Detail);
  Term accessPlaces(const Primitive &Call, AccessDetail Detail);
  Term print(const Primitive &Call, bool HasFormat);
  /// Adds the token that the access waits for, if any, and defines its results.
  Term finishAccess(const Primitive &Call, Operation &Access, bool HasResult);

  llvm::Function &Entry;
  Unit &U;
  SourceMap Sources;
  const llvm::Instruction *Current;
  bool Failed = false;
  /// The types of the integers that are handles.
  llvm::DenseMap<const llvm::Value *, TileType> Handles;
  llvm::DenseMap<const llvm::Value *, Term> Bound, Tokens;
  /// The hidden arguments, and the block's place and the grid's size, by their functions' names.
  llvm::StringMap<Term> Hidden;
};

/// Writes the blocks of `F` as nested `if`, `for` and `loop` operations.
void translateControlFlow(Translator &T, llvm::Function &F);

} // namespace cxo::tile
