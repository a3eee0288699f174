// Spells out the scalar intrinsics that Tile IR lacks. LLVM makes many of them from plain code.
//
//   llvm.usub.sat(a, b)   =>   a > b ? a - b : 0
#include "ir/Rewrite.h"
#include "tile/Steps.h"

#include "llvm/CodeGen/IntrinsicLowering.h"

using namespace llvm;

namespace cxo::tile {
namespace {

Value *bitsOfFloat(IRBuilderBase &B, Value *X) {
  return B.CreateBitCast(X, B.getIntNTy(X->getType()->getScalarSizeInBits()));
}

Value *copySign(IRBuilderBase &B, Value *Magnitude, Value *Sign) {
  Value *Size = B.CreateUnaryIntrinsic(Intrinsic::fabs, Magnitude);
  return B.CreateSelect(B.CreateIsNeg(bitsOfFloat(B, Sign)), B.CreateFNeg(Size), Size);
}

Value *testClass(IRBuilderBase &B, Value *X, unsigned Classes) {
  const fltSemantics &Format = X->getType()->getFltSemantics();
  Value *Bits = bitsOfFloat(B, X), *Result = B.getFalse();
  Value *Magnitude = B.CreateAnd(Bits, APInt::getSignedMaxValue(APFloat::getSizeInBits(Format)));
  const APInt Infinity = APFloat::getInf(Format).bitcastToAPInt();
  const APInt Quiet = APFloat::getQNaN(Format).bitcastToAPInt();
  const APInt Normal = APFloat::getSmallestNormalized(Format).bitcastToAPInt();
  const APInt Zero = APInt::getZero(Normal.getBitWidth());
  const auto Add = [&](FPClassTest Class, const APInt &First, const APInt &Last) {
    if (!(Classes & Class))
      return;
    Value *Holds = B.CreateICmpULE(B.CreateSub(Magnitude, B.getInt(First)), B.getInt(Last - First));
    if ((Classes & Class) != Class)
      Holds = B.CreateAnd(Holds, Classes & Class & fcNegative ? B.CreateIsNeg(Bits)
                                                              : B.CreateIsNotNeg(Bits));
    Result = B.CreateOr(Holds, Result);
  };
  Add(fcZero, Zero, Zero);
  Add(fcSubnormal, Zero + 1, Normal - 1);
  Add(fcNormal, Normal, Infinity - 1);
  Add(fcInf, Infinity, Infinity);
  Add(fcSNan, Infinity + 1, Quiet - 1);
  Add(fcQNan, Quiet, APInt::getSignedMaxValue(Zero.getBitWidth()));
  return Result;
}

Value *roundToInteger(IRBuilderBase &B, Intrinsic::ID How, Value *X) {
  const auto Number = [&](double Value) { return ConstantFP::get(X->getType(), Value); };
  const auto Floor = [&](Value *V) { return B.CreateUnaryIntrinsic(Intrinsic::floor, V); };
  Value *Size = B.CreateUnaryIntrinsic(Intrinsic::fabs, X), *Whole = Floor(Size);
  Value *Rest = B.CreateFSub(Size, Whole), *Up = B.getFalse();
  if (How == Intrinsic::round) {
    Up = B.CreateFCmpOGE(Rest, Number(0.5));
  } else if (How != Intrinsic::trunc) {
    Value *Half = B.CreateFMul(Whole, Number(0.5));
    Up = B.CreateSelect(B.CreateFCmpONE(Half, Floor(Half)), B.CreateFCmpOGE(Rest, Number(0.5)),
                        B.CreateFCmpOGT(Rest, Number(0.5)));
  }
  return copySign(B, B.CreateSelect(Up, B.CreateFAdd(Whole, Number(1)), Whole), X);
}

Value *funnelShift(IRBuilderBase &B, bool Left, Value *High, Value *Low, Value *Count) {
  Constant *Width = ConstantInt::get(Count->getType(), Count->getType()->getScalarSizeInBits());
  Value *By = B.CreateURem(Count, Width), *Back = B.CreateURem(B.CreateSub(Width, By), Width);
  return B.CreateSelect(
      B.CreateIsNull(By), Left ? High : Low,
      B.CreateOr(B.CreateShl(High, Left ? By : Back), B.CreateLShr(Low, Left ? Back : By)));
}

Value *overflows(IRBuilderBase &B, const BinaryOpIntrinsic &Call, Value *Wrapped) {
  Value *X = Call.getLHS(), *Y = Call.getRHS();
  if (Call.getBinaryOp() == Instruction::Add)
    return Call.isSigned() ? B.CreateXor(B.CreateICmpSLT(Wrapped, X), B.CreateIsNeg(Y))
                           : B.CreateICmpULT(Wrapped, X);
  if (Call.getBinaryOp() == Instruction::Sub)
    return Call.isSigned() ? B.CreateXor(B.CreateICmpSGT(Wrapped, X), B.CreateIsNeg(Y))
                           : B.CreateICmpULT(X, Y);
  const auto Over = [&](Value *Dividend, Value *By) {
    Constant *One = ConstantInt::get(By->getType(), 1);
    return B.CreateUDiv(Dividend, B.CreateBinaryIntrinsic(Intrinsic::umax, By, One));
  };
  if (!Call.isSigned())
    return B.CreateAnd(B.CreateIsNotNull(X), B.CreateICmpNE(Over(Wrapped, X), Y));
  const auto Size = [&](Value *V) { return B.CreateSelect(B.CreateIsNeg(V), B.CreateNeg(V), V); };
  // The magnitude of a negative product may be greater by one.
  const APInt Most = APInt::getSignedMaxValue(X->getType()->getScalarSizeInBits());
  Value *Room =
      B.CreateSelect(B.CreateIsNeg(B.CreateXor(X, Y)), B.getInt(Most + 1), B.getInt(Most));
  Value *Fits = Over(Room, Size(X));
  return B.CreateICmpUGT(Size(Y), Fits);
}

void expandChecked(IRBuilderBase &B, BinaryOpIntrinsic &Call) {
  Value *Wrapped = B.CreateBinOp(Call.getBinaryOp(), Call.getLHS(), Call.getRHS());
  Value *Overflow = overflows(B, Call, Wrapped);
  if (isa<SaturatingInst>(Call)) {
    const unsigned Width = Call.getType()->getScalarSizeInBits();
    Value *Limit = B.getInt(Call.getBinaryOp() == Instruction::Add ? APInt::getAllOnes(Width)
                                                                   : APInt::getZero(Width));
    if (Call.isSigned())
      Limit = B.CreateSelect(B.CreateIsNeg(Wrapped), B.getInt(APInt::getSignedMaxValue(Width)),
                             B.getInt(APInt::getSignedMinValue(Width)));
    return replaceAndErase(Call, B.CreateSelect(Overflow, Limit, Wrapped));
  }
  for (User *Each : make_early_inc_range(Call.users()))
    if (auto *Part = dyn_cast<ExtractValueInst>(Each))
      replaceAndErase(*Part, Part->getIndices()[0] == 0 ? Wrapped : Overflow);
  if (Call.use_empty())
    Call.eraseFromParent();
}

/// LLVM may merge the results of checked arithmetic, which are pairs. This merges their parts.
void splitMergedPairs(Function &F) {
  for (Instruction &I : make_early_inc_range(instructions(F))) {
    auto *Part = dyn_cast<ExtractValueInst>(&I);
    auto *Pair = Part ? dyn_cast<PHINode>(Part->getAggregateOperand()) : nullptr;
    if (!Pair)
      continue;
    PHINode *Merged = IRBuilder<>(Pair).CreatePHI(Part->getType(), Pair->getNumIncomingValues());
    for (auto [Each, From] : zip(Pair->incoming_values(), Pair->blocks()))
      Merged->addIncoming(
          IRBuilder<>(From->getTerminator()).CreateExtractValue(Each, Part->getIndices()), From);
    replaceAndErase(*Part, Merged);
    if (Pair->use_empty())
      Pair->eraseFromParent();
  }
}

/// Null if `Call` is to stay.
Value *expand(IRBuilderBase &B, IntrinsicInst &Call) {
  const auto Arg = [&](unsigned Index) { return Call.getArgOperand(Index); };
  switch (const Intrinsic::ID Id = Call.getIntrinsicID()) {
  case Intrinsic::copysign:
    return copySign(B, Arg(0), Arg(1));
  case Intrinsic::is_fpclass:
    return testClass(B, Arg(0), cast<ConstantInt>(Arg(1))->getZExtValue());
  case Intrinsic::trunc:
  case Intrinsic::round:
  case Intrinsic::roundeven:
  case Intrinsic::rint:
  case Intrinsic::nearbyint:
    return roundToInteger(B, Id, Arg(0));
  case Intrinsic::fshl:
  case Intrinsic::fshr:
    return funnelShift(B, Id == Intrinsic::fshl, Arg(0), Arg(1), Arg(2));
  case Intrinsic::scmp:
  case Intrinsic::ucmp: {
    const CmpInst::Predicate Less = CmpIntrinsic::getLTPredicate(Id);
    return B.CreateSub(B.CreateZExt(B.CreateICmp(Less, Arg(1), Arg(0)), Call.getType()),
                       B.CreateZExt(B.CreateICmp(Less, Arg(0), Arg(1)), Call.getType()));
  }
  default:
    return nullptr;
  }
}

} // namespace

void expandIntrinsics(Function &F) {
  splitMergedPairs(F);
  IntrinsicLowering Bits(F.getDataLayout());
  SmallVector<IntrinsicInst *> Calls;
  for (Instruction &I : instructions(F))
    if (auto *Call = dyn_cast<IntrinsicInst>(&I); Call && !Call->getType()->isVectorTy())
      Calls.push_back(Call);
  for (IntrinsicInst *Call : Calls) {
    IRBuilder<> B(Call);
    if (is_contained({Intrinsic::ctpop, Intrinsic::ctlz, Intrinsic::cttz, Intrinsic::bswap},
                     Call->getIntrinsicID()))
      Bits.LowerIntrinsicCall(Call);
    else if (auto *Checked = dyn_cast<BinaryOpIntrinsic>(Call))
      expandChecked(B, *Checked);
    else if (Value *Plain = expand(B, *Call))
      replaceAndErase(*Call, Plain);
  }
}

} // namespace cxo::tile
