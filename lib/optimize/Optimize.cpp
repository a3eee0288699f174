// The second half of LLVM's pipeline: loops and vectors. It starts by inlining and tidying what the
// passes since `simplify` have added.
#include "ir/LlvmPasses.h"
#include "pipeline/Passes.h"

using namespace llvm;

namespace cxo {

void optimize(Module &M, Unit &U) {
  runLlvmPasses(M, U, "always-inline,globaldce");
  if (U.Options.OptLevel > 0)
    runLlvmPasses(M, U,
                  U.Device.Gpu ? "deadargelim,function(sroa,early-cse<memssa>,"
                                 "instcombine<no-verify-fixpoint>,simplifycfg)"
                               : "deadargelim,function(sroa,early-cse<memssa>,"
                                 "instcombine<no-verify-fixpoint>,simplifycfg,loop-mssa(licm,"
                                 "simple-loop-unswitch),loop(indvars))");
  runLlvmOptimization(M, U);
}

} // namespace cxo
