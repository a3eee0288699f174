// An `extern "C"` kernel is also for others to launch, by its own name and with only its declared
// parameters. It gets a second entry point, in which a fault traps.
//
//   @add$cxo(%a)   =>   @add$cxo(%a), which will get the hidden parameters, and @add(%a)
#include "ir/Marks.h"
#include "ir/Reach.h"
#include "ir/Rewrite.h"
#include "pipeline/Passes.h"

#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace cxo {
namespace {

/// Only cxo's runtime fills the copies of host variables, and zeros would be a wrong answer.
void trapIfUnfilled(Function &Foreign, const GlobalSet &Reached, Unit &U) {
  const auto *Copy =
      find_if(Reached, [](const GlobalValue *G) { return mirrorIndex(*G).has_value(); });
  if (Copy == Reached.end())
    return;
  const KernelInfo &Info = U.kernelOf(Foreign).Info;
  U.warn("foreign-launch",
         {Severity::Warning,
          Info.Where,
          "kernel '" + Info.Name + "' uses '" + U.Variables[*mirrorIndex(**Copy)].Name +
              "', so it traps unless cxo::launch starts it",
          {}});
  IRBuilder<> B(&Foreign.getEntryBlock().front());
  changeToUnreachable(B.CreateIntrinsic(Intrinsic::trap, {})->getNextNode());
}

} // namespace

void addForeignEntries(Module &M, Unit &U) {
  ReferenceGraph Graph;
  for (Function *Entry : entryPoints(M)) {
    if (!U.kernelOf(*Entry).Info.ExternC)
      continue;
    ValueToValueMapTy Copies;
    Function *Foreign = CloneFunction(Entry, Copies);
    Foreign->setName(Entry->getName().rsplit('$').first);
    Foreign->addFnAttr(mark::Foreign);
    trapIfUnfilled(*Foreign, Graph.reachableInLaunch(*Entry), U);
  }
}

} // namespace cxo
