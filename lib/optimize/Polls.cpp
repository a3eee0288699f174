// On the CPU device a block's threads share one host thread, so one that spins on a lock would keep
// the holder from ever running. Before each read that may be part of a spin, it offers to yield.
//
//   while (!flag.load()) {}   =>   while (__cxo_cpu_poll(), !flag.load()) {}
#include "ir/Marks.h"
#include "ir/PointerFate.h"
#include "ir/Reach.h"
#include "ir/Rewrite.h"
#include "pipeline/Passes.h"

using namespace llvm;

namespace cxo {
namespace {

bool readsOtherThreads(const Instruction &I) {
  return isa<LoadInst, AtomicRMWInst, AtomicCmpXchgInst>(I) && (I.isAtomic() || I.isVolatile()) &&
         !I.use_empty() && originOf(*I.getOperand(0)) != Origin::Stack;
}

} // namespace

void insertPolls(Module &M, Unit &U) {
  bool Any = false;
  for (Function &F : M) {
    if (isKeptForLater(F) || none_of(instructions(F), readsOtherThreads))
      continue;
    // Any other function may be called from a loop.
    const bool OnlyLoops = F.hasFnAttribute(mark::Entry);
    const DenseSet<const BasicBlock *> Looping = blocksInCycles(F);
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
