// The first half of LLVM's pipeline: inlining and simplification. Primitives are still calls, and
// what survives this is what a kernel is taken to use.
#include "ir/LlvmPasses.h"
#include "ir/Reach.h"
#include "ir/Rewrite.h"
#include "pipeline/Passes.h"

using namespace llvm;

namespace cxo {

void simplify(Module &M, Unit &U) {
  // The outputs of a faulting launch are unspecified, so no store need be made for a fault's sake.
  if (Function *Fault = M.getFunction("__cxo_fault")) {
    Fault->setOnlyAccessesInaccessibleMemory();
    Fault->addFnAttr(Attribute::Cold);
    Fault->setDoesNotReturn();
    Fault->setDoesNotThrow();
  }
  if (Function *Site = M.getFunction("__cxo_site")) {
    Site->setOnlyAccessesInaccessibleMemory();
    Site->setWillReturn();
  }
  runLlvmSimplification(M, U);
}

} // namespace cxo
