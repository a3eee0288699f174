#include "ir/Reducible.h"

#include "ir/LlvmPasses.h"

#include "llvm/IR/CycleInfo.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace cxo {
namespace {

/// Where a block in a cycle branches to two of its entries, LLVM 22's `fix-irreducible` redirects
/// one edge, and takes the phis' values from both. The other edge then carries poison.
void separateEntries(Function &F) {
  CycleInfo Cycles;
  Cycles.compute(F);
  for (BasicBlock &Block : F)
    for (const Cycle *Around = Cycles.getCycle(&Block); Around; Around = Around->getParentCycle())
      if (count_if(successors(&Block), [&](BasicBlock *To) { return Around->isEntry(To); }) == 2)
        SplitCriticalEdge(Block.getTerminator(), 0);
}

} // namespace

void makeReducible(Module &M, const Unit &U) {
  runLlvmPasses(M, U, "function(lower-switch)");
  for (Function &F : M)
    if (!F.isDeclaration())
      separateEntries(F);
  runLlvmPasses(M, U, "function(fix-irreducible)");
}

} // namespace cxo
