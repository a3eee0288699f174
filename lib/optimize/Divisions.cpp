// A GPU gives some number for a division by zero, and the host's processor kills the process. On
// the CPU device it is a fault at its line, and so is the one quotient that overflows.
//
//   a / b   =>   if (b == 0) __cxo_fault("..."); a / b
#include "ir/Checks.h"
#include "ir/Rewrite.h"
#include "pipeline/Passes.h"

#include "llvm/Analysis/ValueTracking.h"

using namespace llvm;

namespace cxo {
namespace {

void faultIf(Value *Condition, Instruction &Before, StringRef Text) {
  IRBuilder<> B(&Before);
  branchToFault(B, Condition->getType()->isVectorTy() ? B.CreateOrReduce(Condition) : Condition);
  emitFault(B, detail::site_kind::message, Text);
}

} // namespace

void checkDivisions(Module &M, Unit &) {
  for (BinaryOperator *Division : instructionsOf<BinaryOperator>(M)) {
    if (!Division->isIntDivRem() || isSafeToSpeculativelyExecute(Division))
      continue;
    Value *Dividend = Division->getOperand(0), *Divisor = Division->getOperand(1);
    Type *Number = Division->getType();
    IRBuilder<> B(Division);
    if (!isKnownNonZero(Divisor, M.getDataLayout()))
      faultIf(B.CreateIsNull(Divisor), *Division, "an integer is divided by zero");
    if (Division->getOpcode() == Instruction::UDiv || Division->getOpcode() == Instruction::URem ||
        isKnownNonNegative(Divisor, M.getDataLayout()) ||
        isKnownNonNegative(Dividend, M.getDataLayout()))
      continue;
    B.SetInsertPoint(Division);
    Value *Least =
        ConstantInt::get(Number, APInt::getSignedMinValue(Number->getScalarSizeInBits()));
    faultIf(B.CreateLogicalAnd(B.CreateICmpEQ(Divisor, Constant::getAllOnesValue(Number)),
                               B.CreateICmpEQ(Dividend, Least)),
            *Division, "the least integer is divided by -1, which overflows");
  }
}

} // namespace cxo
