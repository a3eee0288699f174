// Applies --no-fmad and --fast-math. By default a product may fuse with a sum, as under nvcc,
// except where a pragma forbids it and in the device library, whose results are exact.
//
//   fmul float %a, %b   =>   fmul contract float %a, %b
#include "ir/Marks.h"
#include "ir/Rewrite.h"
#include "pipeline/Passes.h"

#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace cxo {

void setFloatFlags(Module &M, Unit &U) {
  for (Instruction *I : instructionsOf(M)) {
    if (!isa<FPMathOperator>(I))
      continue;
    const Function &F = *I->getFunction();
    if (U.Options.FastMath && !F.hasFnAttribute(mark::DeviceLibrary)) {
      I->setHasApproxFunc(true);
      I->setHasAllowReciprocal(true);
    }
    const bool Fuses = U.Options.Fmad && !F.hasFnAttribute(mark::Unfused);
    I->setHasAllowContract(Fuses);
    if (const auto *Call = dyn_cast<IntrinsicInst>(I);
        Call && Call->getIntrinsicID() == Intrinsic::fmuladd && !U.Options.Fmad) {
      IRBuilder<> B(I);
      Value *Product = B.CreateFMul(I->getOperand(0), I->getOperand(1));
      replaceAndErase(*I, B.CreateFAdd(Product, I->getOperand(2)));
    }
  }
}

} // namespace cxo
