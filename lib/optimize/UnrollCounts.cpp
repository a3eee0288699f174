// LLVM unrolls a GPU's loop only until it has some 75 instructions. A body that is a chain of
// arithmetic then leaves the scheduler too little to overlap. This asks for more, in the innermost
// loops of small kernels whose length is known.
//
//   for (i = 0; i < 1000; ++i) x = x * x + c;   =>   "llvm.loop.unroll.count" 8
#include "ir/Loops.h"
#include "ir/Unrolling.h"
#include "optimize/Variants.h"
#include "pipeline/Passes.h"

#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace cxo {
namespace {

constexpr std::size_t LargestKernel = 1500, LargestUnrolled = 320, LargestWhole = 640,
                      MostCopies = 8;

bool callsOrWaits(const Instruction &I) {
  const auto *Call = dyn_cast<CallBase>(&I);
  return Call && (Call->isConvergent() || !(isa<IntrinsicInst>(I) || Call->isInlineAsm()));
}

} // namespace

void chooseUnrollCounts(Module &M, Unit &U) {
  if (U.Options.OptLevel < 3)
    return;
  for (Function *Entry : usualEntries(M, U)) {
    if (Entry->getInstructionCount() > LargestKernel)
      continue;
    LoopAnalyses Known(*Entry);
    for (Loop *L : Known.Loops.getLoopsInPreorder()) {
      // `simplify` has done this too, but checks may have hidden the loop's length until now.
      unrollOverLocals(*L, Known.Evolution);
      if (L->getNumBlocks() != 1 || !isOpenToUnrolling(*L) || any_of(*L->getHeader(), callsOrWaits))
        continue;
      const unsigned Turns = Known.Evolution.getSmallConstantTripCount(L);
      unsigned Count = std::min(MostCopies, LargestUnrolled / instructionsIn(*L));
      while (Count > 1 && Turns % Count != 0)
        --Count;
      if (L->isOutermost() && Turns * instructionsIn(*L) <= LargestWhole)
        Count = Turns;
      if (Turns > 0 && Count > 2)
        askToUnroll(*L, Count);
    }
  }
}

} // namespace cxo
