// The first half of LLVM's pipeline: inlining and simplification. Primitives are still calls, and
// what survives this is what a kernel is taken to use.
#include "ir/LlvmPasses.h"
#include "ir/Marks.h"
#include "ir/Reach.h"
#include "ir/Rewrite.h"
#include "pipeline/Passes.h"

#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;

namespace cxo {
namespace {

bool usesHostOnly(const Instruction &I) {
  return any_of(I.operand_values(), [](const Value *Operand) {
    const auto *G = dyn_cast<GlobalValue>(Operand);
    return G && G->isDeclaration() && (markOf(*G, mark::HostLibrary) || markOf(*G, mark::Refusal));
  });
}

/// Returns whether there are any.
bool markDoubtful(Module &M) {
  const DenseSet<const Function *> Doubtful = functionsReaching(M, usesHostOnly);
  for (Function &F : M)
    if (Doubtful.contains(&F))
      F.addFnAttr(mark::Doubtful);
  return !Doubtful.empty();
}

} // namespace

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
  markDoubtful(M);
  runLlvmSimplification(M, U);
  // A lower level must not make cxo refuse a kernel, so it gives way where it would.
  if (U.Options.OptLevel < DeviceOptions().OptLevel && markDoubtful(M)) {
    const SaveAndRestore Level(U.Options.OptLevel, DeviceOptions().OptLevel);
    runLlvmSimplification(M, U);
  }
}

} // namespace cxo
