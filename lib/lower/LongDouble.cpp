// No GPU has the x87's 80-bit numbers, and `double` would give another answer than the host's. The
// device library computes them exactly, with integers. Afterwards `x86_fp80` only carries bits.
//
//   fadd x86_fp80 %a, %b   =>   call i128 @__cxo_f80_add(i128 %a, i128 %b)
#include "ir/LongDouble.h"
#include "ir/MathFunctions.h"
#include "ir/Rewrite.h"
#include "pipeline/Passes.h"

#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace cxo {
namespace {

constexpr unsigned Bits = 80, SignificandBits = 64;

bool isLongDouble(const Value *V) { return V->getType()->isX86_FP80Ty(); }

class Lowering {
public:
  explicit Lowering(Instruction &I) : I(I), B(&I) {}

  /// What replaces the instruction; null to leave it.
  Value *run() {
    switch (I.getOpcode()) {
    case Instruction::FAdd:
    case Instruction::FSub:
    case Instruction::FMul:
    case Instruction::FDiv:
      return helper(StringRef(I.getOpcodeName()).drop_front(), I.getType(),
                    {operand(0), operand(1)});
    case Instruction::FRem:
      return emitCall(B, "fmodl", I.getType(), {operand(0), operand(1)});
    case Instruction::FNeg:
      return fromBits(B.CreateXor(bitsOf(operand(0)), APInt::getSignMask(Bits)));
    case Instruction::FCmp:
      return compare(cast<FCmpInst>(I).getPredicate());
    case Instruction::FPExt:
    case Instruction::FPTrunc:
      return convertFloat();
    case Instruction::SIToFP:
    case Instruction::UIToFP:
      return fromInteger(I.getOpcode() == Instruction::SIToFP);
    case Instruction::FPToSI:
    case Instruction::FPToUI:
      return toInteger(I.getOpcode() == Instruction::FPToSI);
    case Instruction::Load:
    case Instruction::Store:
      return access();
    default:
      return isa<IntrinsicInst>(I) ? intrinsic(cast<IntrinsicInst>(I)) : nullptr;
    }
  }

private:
  Value *operand(unsigned Index) const { return I.getOperand(Index); }
  Value *bitsOf(Value *Number) { return B.CreateBitCast(Number, B.getIntNTy(Bits)); }
  Value *fromBits(Value *Pattern) {
    return B.CreateBitCast(Pattern, Type::getX86_FP80Ty(B.getContext()));
  }

  Value *helper(const Twine &Name, Type *Result, SmallVector<Value *, 2> Args) {
    for (Value *&Arg : Args)
      if (isLongDouble(Arg))
        Arg = B.CreateZExt(bitsOf(Arg), B.getInt128Ty());
    const std::string Symbol = (LongDoublePrefix + Name).str();
    if (!Result->isX86_FP80Ty())
      return emitCall(B, Symbol, Result, Args);
    return fromBits(B.CreateTrunc(emitCall(B, Symbol, B.getInt128Ty(), Args), B.getIntNTy(Bits)));
  }

  Value *compare(CmpInst::Predicate Accepted) {
    Value *Order = helper("compare", B.getInt32Ty(), {operand(0), operand(1)});
    return B.CreateTrunc(B.CreateLShr(B.getInt32(Accepted), Order), B.getInt1Ty());
  }

  Value *convertFloat() {
    if (I.getType()->isFP128Ty() || operand(0)->getType()->isFP128Ty())
      return nullptr;
    if (isLongDouble(&I))
      return helper("from_f64", I.getType(), {B.CreateFPExt(operand(0), B.getDoubleTy())});
    if (I.getType()->isFloatTy())
      return helper("to_f32", I.getType(), {operand(0)});
    return B.CreateFPTrunc(helper("to_f64", B.getDoubleTy(), {operand(0)}), I.getType());
  }

  /// Null past 128 bits.
  IntegerType *widened(const Type *Integer) {
    const unsigned Width = Integer->getIntegerBitWidth();
    return Width <= 64 ? B.getInt64Ty() : Width <= 128 ? B.getInt128Ty() : nullptr;
  }

  Value *fromInteger(bool Signed) {
    IntegerType *Wide = widened(operand(0)->getType());
    return Wide ? helper(Twine(Signed ? "from_i" : "from_u") + Twine(Wide->getBitWidth()),
                         I.getType(), {B.CreateIntCast(operand(0), Wide, Signed)})
                : nullptr;
  }

  Value *toInteger(bool Signed) {
    IntegerType *Wide = widened(I.getType());
    return Wide ? B.CreateTrunc(helper(Twine(Signed ? "to_i" : "to_u") + Twine(Wide->getBitWidth()),
                                       Wide, {operand(0)}),
                                I.getType())
                : nullptr;
  }

  /// Only ten of the sixteen bytes belong to the number.
  Value *access() {
    if (auto *Store = dyn_cast<StoreInst>(&I))
      return B.CreateAlignedStore(bitsOf(operand(0)), operand(1), Store->getAlign(),
                                  I.isVolatile());
    return fromBits(B.CreateAlignedLoad(B.getIntNTy(Bits), operand(0), cast<LoadInst>(I).getAlign(),
                                        I.isVolatile()));
  }

  Value *isInClasses(unsigned Wanted) {
    Value *Pattern = bitsOf(operand(0));
    Value *Significand = B.CreateTrunc(Pattern, B.getInt64Ty());
    Value *Top = B.CreateTrunc(B.CreateLShr(Pattern, SignificandBits), B.getInt16Ty());
    Value *Exponent = B.CreateAnd(Top, 0x7fff);
    const auto Signed = [&](FPClassTest Positive) {
      return B.CreateSelect(B.CreateIsNeg(Top), B.getInt32(fneg(Positive)), B.getInt32(Positive));
    };
    Value *Fraction = B.CreateShl(Significand, 1);
    Value *Nan = B.CreateSelect(B.CreateIsNeg(Fraction), B.getInt32(fcQNan), B.getInt32(fcSNan));
    Value *Special = B.CreateSelect(B.CreateIsNull(Fraction), Signed(fcPosInf), Nan);
    Value *Zero = Signed(fcPosZero);
    Value *Tiny = B.CreateSelect(B.CreateIsNull(Significand), Zero, Signed(fcPosSubnormal));
    Value *Finite = B.CreateSelect(B.CreateIsNull(Exponent), Tiny, Signed(fcPosNormal));
    Value *Class = B.CreateSelect(B.CreateICmpEQ(Exponent, B.getInt16(0x7fff)), Special, Finite);
    return B.CreateIsNotNull(B.CreateAnd(Class, Wanted));
  }

  Value *intrinsic(IntrinsicInst &Call) {
    const auto Magnitude = [&] {
      return B.CreateAnd(bitsOf(operand(0)), APInt::getSignedMaxValue(Bits));
    };
    switch (Call.getIntrinsicID()) {
    case Intrinsic::fabs:
      return fromBits(Magnitude());
    case Intrinsic::copysign: {
      Value *Sign = B.CreateAnd(bitsOf(operand(1)), APInt::getSignMask(Bits));
      return fromBits(B.CreateOr(Magnitude(), Sign));
    }
    case Intrinsic::is_fpclass:
      return isInClasses(cast<ConstantInt>(operand(1))->getZExtValue());
    case Intrinsic::fmuladd:
      return helper("add", I.getType(),
                    {helper("mul", I.getType(), {operand(0), operand(1)}), operand(2)});
    case Intrinsic::powi:
      return emitCall(B, "__powixf2", I.getType(), {operand(0), operand(1)});
    case Intrinsic::canonicalize:
    case Intrinsic::arithmetic_fence:
      return operand(0);
    case Intrinsic::is_constant:
      return B.getFalse();
    default:
      const MathFunction *Math = mathFunctionFor(Call.getIntrinsicID());
      return Math ? emitCall(B, Math->Name.str() + "l", I.getType(),
                             SmallVector<Value *>(Call.args()))
                  : nullptr;
    }
  }

  Instruction &I;
  IRBuilder<> B;
};

} // namespace

void lowerLongDouble(Module &M, Unit &) {
  for (Instruction *I : instructionsOf(M)) {
    if (!isLongDouble(I) && none_of(I->operand_values(), isLongDouble))
      continue;
    if (Value *New = Lowering(*I).run())
      replaceAndErase(*I, New);
    else if ((isa<CastInst>(I) && !isa<BitCastInst>(I)) || isa<IntrinsicInst, AtomicRMWInst>(I))
      refuse(*I, "this operation on 'long double' cannot run in a kernel", "use 'double'");
  }
}

} // namespace cxo
