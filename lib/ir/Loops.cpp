#include "ir/Loops.h"

#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace cxo {

LoopAnalyses::LoopAnalyses(Function &F)
    : Dominators(F), Loops(Dominators), LibraryFacts(F.getParent()->getTargetTriple()),
      Library(LibraryFacts), Assumptions(F), Evolution(F, Library, Assumptions, Dominators, Loops) {
}

BasicBlock *blockAfter(const Loop &L) {
  const Instruction *End = L.getLoopLatch()->getTerminator();
  return End->getSuccessor(End->getSuccessor(0) == L.getHeader() ? 1 : 0);
}

LoopCopy copyLoop(Loop &L, BasicBlock &Fork, const Twine &Suffix, LoopInfo &Loops,
                  DominatorTree &Dominators) {
  BasicBlock *Preheader = L.getLoopPreheader();
  ValueToValueMapTy Copies;
  SmallVector<BasicBlock *> Blocks, Exits;
  Loop *Body =
      cloneLoopWithPreheader(Preheader, &Fork, &L, Copies, Suffix, &Loops, &Dominators, Blocks);
  remapInstructionsInBlocks(Blocks, Copies);
  L.getUniqueExitBlocks(Exits);
  for (BasicBlock *Exit : Exits)
    for (PHINode &Phi : Exit->phis())
      for (const unsigned Index : seq(Phi.getNumIncomingValues())) {
        if (!L.contains(Phi.getIncomingBlock(Index)))
          continue;
        Value *Own = Phi.getIncomingValue(Index), *Copy = Copies.lookup(Own);
        Phi.addIncoming(Copy ? Copy : Own, cast<BasicBlock>(Copies[Phi.getIncomingBlock(Index)]));
      }
  return {cast<BasicBlock>(Copies[Preheader]), Body};
}

} // namespace cxo
