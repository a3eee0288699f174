// Decides which products fuse with sums, and forbids all other fusing. `llc` would decide by the
// shape of the code around them, and a kernel's variants must round as the kernel does.
//
//   p = fmul contract a, b; s = fsub contract c, p   =>   s = fma(-a, b, c)
#include "ir/LlvmPasses.h"
#include "ir/Rewrite.h"
#include "pipeline/Passes.h"

#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace cxo {
namespace {

bool isSum(const Value *V) {
  const unsigned Opcode = Operator::getOpcode(V);
  return Opcode == Instruction::FAdd || Opcode == Instruction::FSub;
}

/// A product stays whole if anything but sums uses it: code that tracks rounding errors would
/// otherwise see two values for it. Under nvcc it sees one.
bool canFuse(const Instruction &I) {
  return I.getOpcode() == Instruction::FMul && I.hasAllowContract() && all_of(I.users(), isSum);
}

/// The host's ABI passes small structs as vectors, which hide the sums that follow products.
bool computesWithWideVectors(const Instruction &I) {
  const Type *Result = I.getType();
  return isa<BinaryOperator, PHINode>(I) && Result->isVectorTy() && Result->isFPOrFPVectorTy() &&
         Result->getScalarSizeInBits() >= 32;
}

void fuse(Instruction &Sum, const SmallPtrSetImpl<Value *> &Products) {
  Value *Left = Sum.getOperand(0), *Right = Sum.getOperand(1);
  const bool TakesLeft = Products.contains(Left) &&
                         (!Products.contains(Right) || Left->hasOneUse() || !Right->hasOneUse());
  if (!TakesLeft && !Products.contains(Right))
    return;
  IRBuilder<> B(&Sum);
  const auto *Product = cast<Instruction>(TakesLeft ? Left : Right);
  Value *Factor = Product->getOperand(0), *Addend = TakesLeft ? Right : Left;
  if (Sum.getOpcode() == Instruction::FSub) {
    Value *&Negated = TakesLeft ? Addend : Factor;
    Negated = B.CreateFNeg(Negated);
  }
  replaceAndErase(Sum, B.CreateFMA(Factor, Product->getOperand(1), Addend));
}

void fuseIn(Function &F) {
  SmallPtrSet<Value *, 16> Products;
  for (Instruction &I : instructions(F))
    if (canFuse(I))
      Products.insert(&I);
  for (Instruction &I : make_early_inc_range(instructions(F))) {
    if (const auto *Call = dyn_cast<IntrinsicInst>(&I);
        Call && Call->getIntrinsicID() == Intrinsic::fmuladd)
      replaceAndErase(I,
                      IRBuilder<>(&I).CreateFMA(I.getOperand(0), I.getOperand(1), I.getOperand(2)));
    else if (isSum(&I) && I.hasAllowContract())
      fuse(I, Products);
  }
  for (Instruction &I : make_early_inc_range(instructions(F))) {
    // With --device-debug, a variable may still hold it.
    if (Products.contains(&I) && I.use_empty() && !I.isUsedByMetadata())
      I.eraseFromParent();
    else if (isa<FPMathOperator>(I))
      I.setHasAllowContract(false);
  }
}

} // namespace

void fuseProducts(Module &M, Unit &U) {
  for (Function &F : M) {
    if (U.Options.OptLevel > 0 && any_of(instructions(F), computesWithWideVectors))
      runLlvmPasses(F, U, "scalarizer<min-bits=32>,instsimplify");
    fuseIn(F);
  }
}

} // namespace cxo
