// Nothing unwinds on a device, where a `throw` ends the thread. So no handler or clean-up can run.
//
//   invoke @f() to %next unwind %pad   =>   call @f(); br %next
#include "ir/Rewrite.h"
#include "ir/Source.h"
#include "pipeline/Passes.h"

#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace cxo {
namespace {

/// A library's `catch` mostly tidies up and throws again, and the user can do nothing about it.
void warnOfHandlers(Module &M, Unit &U) {
  const SourceMap Sources(M);
  std::optional<CallChains> Chains;
  for (const CallBase *Handler : callsOf(M, "__cxa_begin_catch")) {
    const Function &F = *Handler->getFunction();
    // A coroutine's body has a handler that the user did not write.
    if (Sources.isLibrary(F) || F.isPresplitCoroutine())
      continue;
    if (!Chains)
      Chains.emplace(M, U);
    U.warn("catch", Chains->describe(*Handler, "this 'catch' never runs in a kernel",
                                     "a 'throw' ends the thread, and the host gets a cxo::error; "
                                     "return a std::optional or an error code to carry on"));
  }
}

} // namespace

void lowerExceptions(Module &M, Unit &U) {
  warnOfHandlers(M, U);
  for (InvokeInst *Invoke : instructionsOf<InvokeInst>(M))
    changeToCall(Invoke);
  for (Function &F : M) {
    F.setDoesNotThrow();
    if (F.isDeclaration())
      continue;
    F.setPersonalityFn(nullptr);
    removeUnreachableBlocks(F);
    for (BasicBlock &Block : make_early_inc_range(F))
      MergeBlockIntoPredecessor(&Block);
  }
}

} // namespace cxo
