// The last repairs before `llc`, of things that it would get wrong or abort on.
#include "ir/Marks.h"
#include "ir/Reach.h"
#include "ir/Rewrite.h"
#include "ir/Source.h"
#include "optimize/Repairs.h"
#include "pipeline/Passes.h"

#include "llvm/IR/InlineAsm.h"

using namespace llvm;

namespace cxo {
namespace {

/// CUDA 12, the oldest that cxo works with, takes these versions.
constexpr unsigned BasePtx = 78, LargeParametersPtx = 81;
constexpr unsigned SmallParameterBytes = 4096 - 24;

void checkAsmOperands(CallBase &Call, Unit &U) {
  unsigned Index = 0;
  for (const InlineAsm::ConstraintInfo &Each :
       cast<InlineAsm>(Call.getCalledOperand())->ParseConstraints()) {
    if (Each.Type != InlineAsm::isInput)
      continue;
    if (!isa<ConstantInt>(Call.getArgOperand(Index++)) && is_contained(Each.Codes, "n"))
      U.report(CallChains(*Call.getModule(), U)
                   .describe(Call, "an immediate operand of this instruction is not a constant",
                             "make it a template argument"));
  }
}

} // namespace

void legalizeForGpu(Module &M, Unit &U) {
  repairInstructions(M, U);
  repairVariables(M);
  for (CallBase *Call : instructionsOf<CallBase>(M))
    if (Call->isInlineAsm())
      checkAsmOperands(*Call, U);

  unsigned &Version = U.Device.PtxVersion;
  Version = std::max({Version, BasePtx, U.Device.Gpu->lowestPtxVersion()});
  for (const Function *Entry : entryPoints(M)) {
    std::uint64_t Bytes = 0;
    for (const KernelParam &Param : U.kernelOf(*Entry).Info.Params)
      Bytes = alignTo(Bytes, Param.entryAlign()) + Param.Size;
    if (Bytes > SmallParameterBytes)
      Version = std::max(Version, LargeParametersPtx);
  }
}

} // namespace cxo
