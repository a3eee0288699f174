// The CPU device's loop over a row of a block's threads, for the passes that speed it up.
#pragma once

#include "ir/Loops.h"

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/Transforms/Utils/ScalarEvolutionExpander.h"

#include <optional>

namespace cxo {

/// Says that each iteration of the loop with this latch is a thread. There are at most 1024, and
/// they may run in any order.
void markThreadLoop(llvm::BasicBlock &Latch);

/// Whether all that `Block` can do is end in a fault.
bool endsInFault(const llvm::BasicBlock &Block);

/// A stack slot with an element for each thread of such a loop.
llvm::AllocaInst *createThreadArray(llvm::IRBuilderBase &B, llvm::Type *Element);

/// These go on from the end of a block that has no terminator, and leave `B` in another such.
void emitIf(llvm::IRBuilderBase &B, llvm::Value *Condition, llvm::function_ref<void()> Body);
void emitWhile(llvm::IRBuilderBase &B, llvm::function_ref<llvm::Value *()> Condition,
               llvm::function_ref<void()> Body);
/// For each number below `Count`, which is not 0. Returns the latch.
llvm::BasicBlock &emitCounted(llvm::IRBuilderBase &B, llvm::Value *Count,
                              llvm::function_ref<void(llvm::Value *)> Body);

/// One such loop, with its function's analyses.
struct ThreadLoop : LoopAnalyses {
  /// A value's range over the threads, in which it never decreases if `Ordered` is true.
  struct Span {
    llvm::Value *First, *Last, *Ordered;
  };

  explicit ThreadLoop(llvm::BasicBlock &Latch);

  /// Whether `S` is the same in all threads, and can be computed before the loop.
  bool isUniform(const llvm::SCEV *S);
  /// Computes such a value.
  llvm::Value *expand(const llvm::SCEV *S);
  /// None unless `S` grows by a small constant from one thread to the next.
  std::optional<Span> spanOf(const llvm::SCEV *S, bool Signed);
  /// Leaves the loop to run only if `Condition` holds. Otherwise an unmarked copy runs, which this
  /// returns. It makes the analyses stale.
  llvm::Loop &runOnlyIf(llvm::Value *Condition);

  llvm::SCEVExpander Expander;
  /// Null if the loop cannot be simplified, copied and counted.
  llvm::Loop *Threads = nullptr;
  /// Inserts before the loop.
  llvm::IRBuilder<> Before;
};

void forEachThreadLoop(llvm::Module &M, llvm::function_ref<void(ThreadLoop &)> Visit);

} // namespace cxo
