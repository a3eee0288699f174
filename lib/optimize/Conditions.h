// Finds the comparisons that must hold where some code runs.
#pragma once

#include "llvm/IR/InstrTypes.h"

namespace llvm {
class DominatorTree;
class Loop;
} // namespace llvm

namespace cxo {

struct Comparison {
  llvm::CmpInst::Predicate Holds;
  llvm::Value *Left, *Right;

  Comparison swapped() const { return {llvm::CmpInst::getSwappedPredicate(Holds), Right, Left}; }
};

/// Adds, in both directions, comparisons that follow from `Condition` being `Truth`.
void collectComparisons(llvm::Value *Condition, bool Truth,
                        llvm::SmallVectorImpl<Comparison> &Found, unsigned Depth = 0);

/// Gives up quietly after a bounded amount of work.
class ConditionFinder {
public:
  explicit ConditionFinder(const llvm::DominatorTree &Tree) : Tree(Tree) {}

  /// Adds what holds in `Block`, from the branches between it and its dominator `Top`.
  void collectAbove(llvm::BasicBlock *Block, const llvm::BasicBlock *Top,
                    llvm::SmallVectorImpl<Comparison> &Found);

  /// What holds in each iteration after which the loop goes round again.
  llvm::SmallVector<Comparison> conditionsToRepeat(const llvm::Loop &Around);

private:
  /// Adds what holds if `From` goes on to `To`. Checks are left out, since another slice's size
  /// says little about an index.
  void collectOnEdge(llvm::BasicBlock &From, llvm::BasicBlock *To,
                     llvm::SmallVectorImpl<Comparison> &Found);

  const llvm::DominatorTree &Tree;
  unsigned Steps = 0;
};

} // namespace cxo
