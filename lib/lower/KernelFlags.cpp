// Gives each kernel the flags of every `__cxo_uses` that it reaches, and deletes those calls before
// they can hinder the optimiser.
//
//   k calls f, which calls __cxo_uses(uses_heap)   =>   the launches of k set up the heap
#include "ir/Reach.h"
#include "ir/Rewrite.h"
#include "ir/Source.h"
#include "pipeline/Passes.h"

using namespace llvm;

namespace cxo {

void collectKernelFlags(Module &M, Unit &U) {
  DenseMap<const GlobalValue *, std::uint32_t> Own;
  for (CallBase *Call : callsOf(M, "__cxo_uses")) {
    if (const auto *Flags = dyn_cast<ConstantInt>(Call->getArgOperand(0)))
      Own[Call->getFunction()] |= Flags->getZExtValue();
    else
      U.report(CallChains(M, U).describe(*Call, "a kernel's flags must be constants"));
    Call->eraseFromParent();
  }
  ReferenceGraph Graph;
  for (Function *Entry : entryPoints(M))
    for (const GlobalValue *Reached : Graph.reachableInLaunch(*Entry))
      U.flagsOf(*Entry) |= Own.lookup(Reached);
}

} // namespace cxo
