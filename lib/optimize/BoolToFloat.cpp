// `llc` converts a bool to floating point through an integer 0 or 1. `ptxas` 13.0 can drop that
// conversion, and leave the integer's bits where 1.0 belongs. `llc` also converts a signed bit to
// bfloat16 as 1, not -1.
//
//   uitofp i1 %b to float   =>   select %b, 1.0, 0.0
#include "ir/Rewrite.h"
#include "pipeline/Passes.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Support/KnownBits.h"

using namespace llvm;

namespace cxo {

void selectBoolFloats(Module &M, Unit &) {
  for (CastInst *Convert : instructionsOf<CastInst>(M)) {
    if (!isa<UIToFPInst, SIToFPInst>(Convert))
      continue;
    Value *Integer = Convert->getOperand(0);
    const DataLayout &Layout = M.getDataLayout();
    const bool MinusOne =
        isa<SIToFPInst>(Convert) && ComputeMaxSignificantBits(Integer, Layout) == 1;
    if (!MinusOne && computeKnownBits(Integer, Layout).countMaxActiveBits() > 1)
      continue;
    IRBuilder<> B(Convert);
    Type *Float = Convert->getType();
    replaceAndErase(*Convert, B.CreateSelect(B.CreateIsNotNull(Integer),
                                             ConstantFP::get(Float, MinusOne ? -1 : 1),
                                             ConstantFP::getZero(Float)));
  }
}

} // namespace cxo
