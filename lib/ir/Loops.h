// Analyses and edits of loops that several passes need.
#pragma once

#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/Dominators.h"

namespace cxo {

/// Scalar evolution, and all that it rests on.
struct LoopAnalyses {
  explicit LoopAnalyses(llvm::Function &F);

  llvm::DominatorTree Dominators;
  llvm::LoopInfo Loops;
  llvm::TargetLibraryInfoImpl LibraryFacts;
  llvm::TargetLibraryInfo Library;
  llvm::AssumptionCache Assumptions;
  llvm::ScalarEvolution Evolution;
};

/// Where the latch of `L`, which must have two successors, goes when it does not go round again.
llvm::BasicBlock *blockAfter(const llvm::Loop &L);

struct LoopCopy {
  llvm::BasicBlock *Preheader;
  llvm::Loop *Body;
};

/// Copies `L`, which is in LCSSA form, with its preheader. The copy leaves by the same exits, and
/// nothing enters it yet: that is for `Fork`, or a block that it dominates.
LoopCopy copyLoop(llvm::Loop &L, llvm::BasicBlock &Fork, const llvm::Twine &Suffix,
                  llvm::LoopInfo &Loops, llvm::DominatorTree &Dominators);

} // namespace cxo
