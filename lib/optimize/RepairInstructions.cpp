// Rewrites the code that `llc` or `ptxas` would get wrong or abort on.
#include "ir/Checks.h"
#include "ir/Reducible.h"
#include "ir/Rewrite.h"
#include "optimize/Repairs.h"

#include "llvm/Analysis/CFG.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/KnownBits.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace cxo {
namespace {

/// `llc` turns a large load that feeds a store into a `memcpy`, even if the two overlap.
void separateWideCopies(Module &M) {
  for (StoreInst *Store : instructionsOf<StoreInst>(M))
    if (auto *Load = dyn_cast<LoadInst>(Store->getValueOperand());
        Load && M.getDataLayout().getTypeStoreSize(Load->getType()) >= 128)
      Store->setOperand(0, IRBuilder<>(Store).CreateFreeze(Load));
}

bool hasLoopWithTwoEntries(Function &F) {
  if (F.isDeclaration())
    return false;
  const DominatorTree Dominators(F);
  SmallVector<std::pair<const BasicBlock *, const BasicBlock *>> BackEdges;
  FindFunctionBackedges(F, BackEdges);
  return any_of(BackEdges,
                [&](const auto &Edge) { return !Dominators.dominates(Edge.second, Edge.first); });
}

/// `ptxas` can turn a loop that is entered in its middle into one that never ends.
void giveLoopsOneEntry(Module &M, const Unit &U) {
  if (any_of(M, hasLoopWithTwoEntries))
    makeReducible(M, U);
}

/// `llc` converts a bool to floating point through an integer 0 or 1. `ptxas` 13.0 can drop that
/// conversion, and leave the integer's bits where 1.0 belongs. `llc` also converts a signed bit to
/// bfloat16 as 1, not -1.
void selectBoolFloats(Module &M) {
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

/// `llc` finds no address space for a pointer that is computed from null or another bare constant,
/// and then builds invalid IR where that meets a pointer into a known space.
void hideBareConstants(Module &M) {
  const auto IsPointer = [](const Use &Operand) { return Operand->getType()->isPointerTy(); };
  const auto IsBare = [](const Use &Operand) {
    return isa<Constant>(Operand) && !isa<GlobalVariable>(getUnderlyingObject(Operand));
  };
  for (Instruction *I : instructionsOf(M)) {
    if (!isa<GetElementPtrInst, SelectInst, PHINode>(I) || !I->getType()->isPointerTy())
      continue;
    const auto Pointers = make_filter_range(I->operands(), IsPointer);
    if (!all_of(Pointers, IsBare))
      continue;
    Value *Bare = *Pointers.begin();
    I->replaceUsesOfWith(Bare, IRBuilder<>(&gatherSlots(*I->getFunction())).CreateFreeze(Bare));
  }
}

/// Whether `Count` comes from more than 32 bits that may be compared with `Width`.
bool isWideAndGuarded(const Value *Count, unsigned Width) {
  const auto IsGuard = [&](const User *Reader) {
    const auto *Limit = isa<ICmpInst>(Reader) ? dyn_cast<Constant>(Reader->getOperand(1)) : nullptr;
    return Limit && (Limit->getType()->isVectorTy() || match(Limit, m_SpecificInt(Width)) ||
                     match(Limit, m_SpecificInt(Width - 1)));
  };
  if (isa<Constant>(Count))
    return false;
  if (Count->getType()->getScalarSizeInBits() > 32 && any_of(Count->users(), IsGuard))
    return true;
  return isa<TruncInst, FreezeInst>(Count) &&
         isWideAndGuarded(cast<Instruction>(Count)->getOperand(0), Width);
}

/// PTX's shifts give zero for a large count, so `llc` drops the test from `n < 64 ? x << n : 0`.
/// But they read only 32 bits of the count. A mask hides the pattern.
void keepShiftGuard(Instruction &Shift) {
  const unsigned Width = Shift.getType()->getScalarSizeInBits();
  if (isPowerOf2_32(Width) && isWideAndGuarded(Shift.getOperand(1), Width))
    Shift.setOperand(1, IRBuilder<>(&Shift).CreateAnd(Shift.getOperand(1), Width - 1));
}

/// `llc` widens a shift that cannot overflow as a signed product. For a shift into the sign bit,
/// the factor is negative.
void keepSignOfShift(Instruction &Shift) {
  const Value *Count = Shift.getOperand(1);
  const unsigned Top = Shift.getType()->getScalarSizeInBits() - 1;
  if (isa<Constant>(Count) &&
      !match(Count, m_CheckedInt([&](const APInt &Lane) { return Lane.ult(Top); })))
    Shift.setHasNoSignedWrap(false);
}

void repairShifts(Module &M) {
  for (BinaryOperator *Shift : instructionsOf<BinaryOperator>(M)) {
    if (Shift->isLogicalShift())
      keepShiftGuard(*Shift);
    if (Shift->getOpcode() == Instruction::Shl)
      keepSignOfShift(*Shift);
  }
}

/// `llc` converts floating point to a bit by asking whether it is zero.
void repairBitConversions(Module &M) {
  for (CastInst *Cast : instructionsOf<CastInst>(M)) {
    Type *To = Cast->getType();
    if (!isa<FPToSIInst, FPToUIInst>(Cast) || !To->isIntOrIntVectorTy(1))
      continue;
    IRBuilder<> B(Cast);
    Value *Whole = B.CreateFPToSI(Cast->getOperand(0), To->getWithNewBitWidth(32));
    replaceAndErase(*Cast, B.CreateIsNotNull(Whole));
  }
}

bool changesRegisterLimit(const Instruction &I) {
  const auto *Call = dyn_cast<CallBase>(&I);
  const auto *Asm = Call ? dyn_cast<InlineAsm>(Call->getCalledOperand()) : nullptr;
  return (Asm ? Asm->getAsmString() : calleeName(I)).contains("setmaxnreg");
}

/// `ptxas` keeps all code that leads to a call or a plain `trap` within the registers that the
/// kernel starts with, whatever `setmaxnreg` has added, and spills the rest.
void keepRaisedRegisters(Function &F) {
  if (none_of(instructions(F), changesRegisterLimit))
    return;
  for (Instruction *Fault :
       to_vector(make_pointer_range(make_filter_range(instructions(F), isFault)))) {
    InlineFunctionInfo Unused;
    InlineFunction(cast<CallBase>(*Fault), Unused);
  }
  for (Instruction &I : make_early_inc_range(instructions(F))) {
    if (calleeName(I) != "llvm.trap")
      continue;
    IRBuilder<> B(&I);
    B.CreateCall(InlineAsm::get(FunctionType::get(B.getVoidTy(), false),
                                "{ .reg .pred always; .reg .b32 size; mov.u32 size, %nctaid.x; "
                                "setp.ne.u32 always, size, 0; "
                                "@always trap; }",
                                "~{memory}", true));
    I.eraseFromParent();
  }
}

} // namespace

void repairInstructions(Module &M, const Unit &U) {
  for_each(M, keepRaisedRegisters);
  giveLoopsOneEntry(M, U);
  separateWideCopies(M);
  hideBareConstants(M);
  selectBoolFloats(M);
  repairShifts(M);
  repairBitConversions(M);
}

} // namespace cxo
