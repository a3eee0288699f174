// On the CPU device a block's threads share one host thread, so one that spins on a lock would keep
// the holder from ever running. Before each read that may be part of a spin, it offers to yield.
//
//   while (!flag.load()) {}   =>   while (__cxo_cpu_poll(), !flag.load()) {}
#include "ir/Checks.h"
#include "ir/Marks.h"
#include "ir/PointerFate.h"
#include "ir/Reach.h"
#include "ir/Rewrite.h"
#include "ir/ThreadLoops.h"
#include "pipeline/Passes.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/CFG.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace cxo {
namespace {

bool readsOtherThreads(const Instruction &I) {
  return isa<LoadInst, AtomicRMWInst, AtomicCmpXchgInst>(I) && (I.isAtomic() || I.isVolatile()) &&
         !I.use_empty() && originOf(*I.getOperand(0)) != Origin::Stack;
}

/// Whether `V` follows from the number of the turn, and from nothing that the loop reads.
bool isCounted(const Value &V, const Loop &Turns, SmallPtrSetImpl<const Value *> &Seen) {
  const auto *I = dyn_cast<Instruction>(&V);
  if (!I || !Turns.contains(I) || loadsLaunchConstant(*I) || !Seen.insert(I).second)
    return true;
  if (isa<PHINode>(I) ? I->getParent() != Turns.getHeader() : I->mayReadOrWriteMemory())
    return false;
  return all_of(I->operand_values(),
                [&](const Value *Each) { return isCounted(*Each, Turns, Seen); });
}

/// Whether `Exit` leaves when a compare-and-swap succeeds, which is otherwise tried again with what
/// it found. It then fails only because another thread has got on.
bool endsRetries(const BranchInst &Exit, const Loop &Turns) {
  Value *Result = nullptr;
  if (!match(Exit.getCondition(), m_ExtractValue<1>(m_Value(Result))) ||
      !isa<AtomicCmpXchgInst>(Result) || Turns.contains(Exit.getSuccessor(0)))
    return false;
  auto &Swap = *cast<AtomicCmpXchgInst>(Result);
  const auto Bare = [](Value *V) {
    return isa<BitCastInst>(V) ? cast<BitCastInst>(V)->getOperand(0) : V;
  };
  const auto *Expected = dyn_cast<PHINode>(Bare(Swap.getCompareOperand()));
  return Expected && Expected->getParent() == Turns.getHeader() &&
         Turns.isLoopInvariant(Swap.getPointerOperand()) &&
         match(Bare(Expected->getIncomingValueForBlock(Turns.getLoopLatch())),
               m_ExtractValue<0>(m_Specific(&Swap)));
}

/// Whether the loop ends as soon, or sooner, if no other thread runs meanwhile.
bool endsAlone(const Loop &Turns, const DominatorTree &Dominators) {
  SmallVector<Loop::Edge> Exits;
  Turns.getExitEdges(Exits);
  erase_if(Exits, [](Loop::Edge Exit) { return endsInFault(*Exit.second); });
  const auto InEachTurn = [&](Loop::Edge Exit) {
    return Dominators.dominates(Exit.first, Turns.getLoopLatch())
               ? dyn_cast<BranchInst>(Exit.first->getTerminator())
               : nullptr;
  };
  const auto Counts = [&](Loop::Edge Exit) {
    SmallPtrSet<const Value *, 16> Seen;
    return InEachTurn(Exit) && isCounted(*InEachTurn(Exit)->getCondition(), Turns, Seen);
  };
  const auto Retries = [&](Loop::Edge Exit) {
    return InEachTurn(Exit) && endsRetries(*InEachTurn(Exit), Turns);
  };
  return Turns.getLoopLatch() && !Exits.empty() &&
         (all_of(Exits, Counts) || any_of(Exits, Retries));
}

/// The blocks in which a kernel's entry may be waiting for another thread.
DenseSet<const BasicBlock *> findWaiting(Function &Entry) {
  const DominatorTree Dominators(Entry);
  const LoopInfo Loops(Dominators);
  if (ReversePostOrderTraversal<Function *> Order(&Entry);
      containsIrreducibleCFG<BasicBlock *>(Order, Loops))
    return blocksInCycles(Entry);
  DenseSet<const BasicBlock *> Found;
  for (const Loop *Turns : Loops.getLoopsInPreorder())
    if (!endsAlone(*Turns, Dominators))
      Found.insert_range(Turns->blocks());
  return Found;
}

} // namespace

void insertPolls(Module &M, Unit &U) {
  bool Any = false;
  for (Function &F : M) {
    if (isKeptForLater(F) || none_of(instructions(F), readsOtherThreads))
      continue;
    // Any other function may be called from a loop.
    const bool OnlyLoops = F.hasFnAttribute(mark::Entry);
    const DenseSet<const BasicBlock *> Looping = findWaiting(F);
    for (Instruction &I : instructions(F))
      if (readsOtherThreads(I) && (!OnlyLoops || Looping.contains(I.getParent()))) {
        IRBuilder<> B(&I);
        emitCall(B, "__cxo_cpu_poll", B.getVoidTy());
        Any = true;
      }
  }
  if (!Any)
    return;
  ReferenceGraph Graph;
  for (Function *Entry : entryPoints(M))
    if (Graph.reachableInLaunch(*Entry).contains(M.getFunction("__cxo_cpu_poll")))
      U.flagsOf(*Entry) |= detail::waits;
}

} // namespace cxo
