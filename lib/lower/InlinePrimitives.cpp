// Inlines the headers' thin wrappers, and each kernel into its entry point, so that the strings and
// flags that primitives are given are constants at every optimisation level.
//
//   call @require(ptr @text), which calls __cxo_require(%feature)   =>   __cxo_require(@text)
#include "ir/DebugVariables.h"
#include "ir/LlvmPasses.h"
#include "pipeline/Passes.h"

using namespace llvm;

namespace cxo {

void inlinePrimitives(Module &M, Unit &U) {
  runLlvmPasses(M, U, "function(sroa),always-inline,function(sroa)");
  keepingVariables(M, [&] { runLlvmPasses(M, U, "function(instsimplify)"); });
  runLlvmPasses(M, U, "globaldce");
}

} // namespace cxo
