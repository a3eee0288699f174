// The steps from a tile kernel's LLVM IR to Tile IR. Tiles.cpp gives their order, and each file
// opens with the problem that it solves.
#pragma once

#include "ir/Unit.h"
#include "tile/Primitives.h"

namespace llvm {
class Loop;
} // namespace llvm

namespace cxo::tile {

/// Leaves each entry point with no calls of defined functions and no local memory, where it can.
void flatten(llvm::Module &M, Unit &U);
void resolveLocalAddresses(llvm::Function &F);
void expandIntrinsics(llvm::Function &F);
void lowerPrintfCalls(llvm::Module &M);
/// Splits the integers as which small structs move, where Tile IR lacks their width or alignment.
void splitWideAccesses(llvm::Function &F);
void lowerScalarAccesses(llvm::Function &Entry);
/// Returns whether the kernel can fault.
bool reportFaults(llvm::Function &Entry, Unit &U);
void orderAccesses(llvm::Function &Entry, const KernelInfo &Info);

/// `for (Counter = First; Counter < End; Counter += Step)`, with no other way out.
struct CountedLoop {
  llvm::PHINode *Counter;
  llvm::ICmpInst *Test;
  llvm::Value *First, *End, *Step;
  /// Otherwise the step is 1.
  bool Signed;
  /// The step is positive even if the loop is not entered.
  bool Advances;
  llvm::BasicBlock *Body, *Exit;
};

/// Gives each loop the form that `countedLoop` knows, where it can.
void normalizeLoops(llvm::Function &F);
std::optional<CountedLoop> countedLoop(const llvm::Loop &L);
/// Whether each step computes anew, and separately, every value that it passes to the next. The
/// pipelines that `tileiras` 13.3 and 13.5 make of other loops give wrong results.
bool carriesFreshValues(const llvm::Loop &L,
                        llvm::function_ref<bool(const llvm::PHINode &)> IsExempt);
/// Whether each tile that a step passes on follows from its own last value, by operations that
/// serve no other tile in that way. LLVM cannot simplify tiles, but `tileiras` can, and might find
/// any other to be a copy after all.
bool recursApart(const llvm::Loop &L, llvm::function_ref<bool(const llvm::PHINode &)> IsTile);
/// If it divides integers, makes it divide by 1 where the result would be undefined.
void guardDivision(llvm::Instruction &Division);
/// Moves the computation of a scalar out of `L`, and returns whether `V` is now outside it.
bool hoistScalar(llvm::Value &V, const llvm::Loop &L);

} // namespace cxo::tile
