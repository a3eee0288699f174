// For 128-bit integers `llc` aborts on conversions to and from floating point, and divides a bit at
// a time. The device library has the helpers that the host would call.
//
//   sitofp i128 %n to double   =>   call double @__floattidf(i128 %n)
#include "ir/Rewrite.h"
#include "pipeline/Passes.h"

#include "llvm/IR/PatternMatch.h"

using namespace llvm;

namespace cxo {
namespace {

bool isWide(const Type *T) {
  return T->isIntOrIntVectorTy() && T->getScalarSizeInBits() > 64 &&
         T->getScalarSizeInBits() <= 128;
}

/// `double` stands in for the 16-bit types: whatever it rounds is far outside a half's range.
Type *helperFloat(Type *Float) {
  return Float->isFloatTy() ? Float : Type::getDoubleTy(Float->getContext());
}

Value *lowerLane(IRBuilderBase &B, unsigned Opcode, ArrayRef<Value *> Operands, Type *Result) {
  const bool Signed = is_contained({Instruction::SDiv + 0U, Instruction::SRem + 0U,
                                    Instruction::SIToFP + 0U, Instruction::FPToSI + 0U},
                                   Opcode);
  const auto Widen = [&](Value *V) { return B.CreateIntCast(V, B.getInt128Ty(), Signed); };
  if (Result->isFloatingPointTy()) {
    Type *Float = helperFloat(Result);
    const std::string Name =
        std::string(Signed ? "__floatti" : "__floatunti") + (Float->isFloatTy() ? "sf" : "df");
    return B.CreateFPTrunc(emitCall(B, Name, Float, {Widen(Operands[0])}), Result);
  }
  if (Operands[0]->getType()->isFloatingPointTy()) {
    Type *Float = helperFloat(Operands[0]->getType());
    const std::string Name =
        std::string(Signed ? "__fix" : "__fixuns") + (Float->isFloatTy() ? "sfti" : "dfti");
    return B.CreateTrunc(emitCall(B, Name, B.getInt128Ty(), {B.CreateFPExt(Operands[0], Float)}),
                         Result);
  }
  const bool Divides = Opcode == Instruction::SDiv || Opcode == Instruction::UDiv;
  const std::string Name = std::string(Signed ? "__" : "__u") + (Divides ? "divti3" : "modti3");
  return B.CreateTrunc(emitCall(B, Name, B.getInt128Ty(), {Widen(Operands[0]), Widen(Operands[1])}),
                       Result);
}

bool needsHelper(const Instruction &I) {
  if (isa<SIToFPInst, UIToFPInst>(I))
    return isWide(I.getOperand(0)->getType()) && I.getType()->getScalarSizeInBits() <= 64;
  if (isa<FPToSIInst, FPToUIInst>(I))
    return isWide(I.getType()) && I.getOperand(0)->getType()->getScalarSizeInBits() <= 64;
  return I.isIntDivRem() && isWide(I.getType()) &&
         !PatternMatch::match(I.getOperand(1), PatternMatch::m_Power2());
}

} // namespace

void lowerInt128(Module &M, Unit &) {
  for (Instruction *I : instructionsOf(M)) {
    if (!needsHelper(*I))
      continue;
    IRBuilder<> B(I);
    replaceAndErase(*I, forEachLane(B, I->getType(), SmallVector<Value *>(I->operand_values()),
                                    [&](ArrayRef<Value *> Lane) {
                                      return lowerLane(B, I->getOpcode(), Lane,
                                                       I->getType()->getScalarType());
                                    }));
  }
}

} // namespace cxo
