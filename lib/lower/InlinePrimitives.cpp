// Inlines the headers' thin wrappers, and each kernel into its entry point, so that the strings and
// flags that primitives are given are constants at every optimisation level.
#include "ir/LlvmPasses.h"
#include "ir/Rewrite.h"
#include "pipeline/Passes.h"

#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace cxo {

void inlinePrimitives(Module &M, Unit &U) {
  if (U.Options.UncheckedIndexing)
    for (CallBase *Fault : callsOf(M, "__cxo_fault"))
      if (const auto *Kind = dyn_cast<ConstantInt>(Fault->getArgOperand(0));
          Kind && Kind->equalsInt(static_cast<std::uint64_t>(detail::site_kind::bounds)))
        changeToUnreachable(Fault);
  runLlvmPasses(M, U, "function(sroa),always-inline,function(sroa,instsimplify),globaldce");
}

} // namespace cxo
