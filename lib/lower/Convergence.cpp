// Host IR lets the optimiser move any call under a condition. On a GPU a call may hold a barrier
// that a warp must reach together, so every call starts out `convergent`; LLVM takes the attribute
// back from those that it can see through.
//
//   define void @f()   =>   define void @f() convergent
#include "ir/Rewrite.h"
#include "pipeline/Passes.h"

using namespace llvm;

namespace cxo {

void markConvergent(Module &M, Unit &) {
  for (Function &F : M)
    if (!F.isDeclaration())
      F.setConvergent();
  for (CallBase *Call : instructionsOf<CallBase>(M))
    if (Call->isIndirectCall())
      Call->setConvergent();
}

} // namespace cxo
