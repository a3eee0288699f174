// Finds the integers in a kernel's parameters that `ptxas` would do better with as constants: those
// that end loops, divide, or scale an index inside a loop. The runtime specialises a kernel that is
// launched again and again with the same values of these. Marking more would only make launches
// look different that are not, as when a step's number or a seed changes.
//
//   k(n, seed) { for (i = 0; i < n; ++i) x ^= seed; }   =>   n is marked, and seed is not
#include "ir/Checks.h"
#include "ir/Reach.h"
#include "ir/Rewrite.h"
#include "optimize/Variants.h"
#include "pipeline/Passes.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace cxo {
namespace {

bool computesIndex(const Instruction &I) {
  if (I.getType()->isFPOrFPVectorTy() || I.getOpcode() == Instruction::Xor)
    return I.getType()->isIntegerTy(1) ||
           (isa<BinaryOperator>(I) && isa<Constant>(I.getOperand(1)) && I.getType()->isIntegerTy());
  return isa<BinaryOperator, CastInst, ICmpInst, SelectInst, PHINode, FreezeInst, MinMaxIntrinsic,
             GetElementPtrInst>(I);
}

bool isWorthFixing(const Value &Integer, const LoopInfo &Loops) {
  // With each value, whether it has been multiplied or carried around a loop on the way.
  SetVector<std::pair<const Value *, unsigned>> Reached;
  Reached.insert({&Integer, 0});
  for (unsigned Next = 0; Next < Reached.size(); ++Next) {
    const auto [V, Strides] = Reached[Next];
    for (const Use &Each : V->uses()) {
      const auto &I = *cast<Instruction>(Each.getUser());
      auto *Block = const_cast<BasicBlock *>(I.getParent());
      const Loop *Around = Loops.getLoopFor(Block);
      if (I.isIntDivRem() && Each.getOperandNo() == 1)
        return true;
      if (Around && I.isTerminator() && Around->isLoopExiting(Block) && !checkAt(*Block))
        return true;
      if (Around && Strides && getLoadStorePointerOperand(&I) == V)
        return true;
      const bool Steps = Around && I.getOpcode() == Instruction::Add &&
                         isa<PHINode>(I.getOperand(1 - Each.getOperandNo()));
      if (computesIndex(I))
        Reached.insert({&I, Strides || Steps || I.getOpcode() == Instruction::Mul});
    }
  }
  return false;
}

} // namespace

void findSpecialFields(Module &M, Unit &U) {
  if (U.Options.OptLevel < 2)
    return;
  for (Function *Entry : usualEntries(M, U)) {
    const LoopInfo Loops{DominatorTree(*Entry)};
    Kernel &K = U.kernelOf(*Entry);
    const auto Consider = [&](const Value &V, const Value *Param, std::int64_t Offset) {
      const auto *Arg = dyn_cast<Argument>(Param);
      const unsigned Bits = V.getType()->isIntegerTy() ? V.getType()->getIntegerBitWidth() : 0;
      if (Arg && Arg->getArgNo() < K.Info.Params.size() && is_contained({8, 16, 32, 64}, Bits) &&
          Offset >= 0 && Offset + Bits / 8 <= K.Info.Params[Arg->getArgNo()].Size &&
          isWorthFixing(V, Loops))
        K.Special.insert({Arg->getArgNo(), static_cast<unsigned>(Offset), Bits / 8});
    };
    for (const Argument &Arg : Entry->args())
      Consider(Arg, &Arg, 0);
    for (Instruction &I : instructions(*Entry)) {
      if (!isa<LoadInst>(I))
        continue;
      std::int64_t Offset = 0;
      const Value *Base =
          GetPointerBaseWithConstantOffset(I.getOperand(0), Offset, M.getDataLayout());
      if (isa<Argument>(Base) && cast<Argument>(Base)->hasByValAttr())
        Consider(I, Base, Offset);
    }
  }
}

} // namespace cxo
