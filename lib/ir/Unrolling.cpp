#include "ir/Unrolling.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/IR/Instructions.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;

namespace cxo {
namespace {

/// A thread has 255 registers of four bytes.
constexpr std::uint64_t LargestArray = 1020;
/// These keep code that is mostly a library's quick to compile.
constexpr std::size_t LargestUnrolled = 1600, LargestFunction = 2500;

bool stepsOverLocalArray(Instruction &I, const Loop &L, ScalarEvolution &Values) {
  Value *Pointer = getLoadStorePointerOperand(&I);
  const auto *Steps = Pointer ? dyn_cast<SCEVAddRecExpr>(Values.getSCEV(Pointer)) : nullptr;
  if (!Steps || Steps->getLoop() != &L || !isa<SCEVConstant>(Steps->getStepRecurrence(Values)))
    return false;
  const auto *Base = dyn_cast<SCEVUnknown>(Values.getPointerBase(Steps));
  const auto *Slot = Base ? dyn_cast<AllocaInst>(Base->getValue()) : nullptr;
  const std::optional<TypeSize> Size =
      Slot ? Slot->getAllocationSize(I.getDataLayout()) : std::nullopt;
  return Size && Size->getFixedValue() <= LargestArray;
}

} // namespace

std::size_t instructionsIn(const Loop &L) {
  std::size_t Size = 0;
  for (const BasicBlock *Block : L.blocks())
    Size += Block->size();
  return Size;
}

bool isOpenToUnrolling(const Loop &L) { return hasUnrollTransformation(&L) == TM_Unspecified; }

MDNode *closedToUnrolling(const Loop &L) {
  LLVMContext &Context = L.getHeader()->getContext();
  return makePostTransformationMetadata(
      Context, L.getLoopID(), {"llvm.loop.unroll."},
      {MDNode::get(Context, MDString::get(Context, "llvm.loop.unroll.disable"))});
}

void askToUnroll(Loop &L, unsigned Count) {
  addStringMetadataToLoop(&L, "llvm.loop.unroll.count", Count);
}

void unrollOverLocals(Loop &L, ScalarEvolution &Values) {
  const unsigned Turns = Values.getSmallConstantTripCount(&L);
  if (Turns < 2 || Turns * instructionsIn(L) > LargestUnrolled || !isOpenToUnrolling(L) ||
      L.getHeader()->getParent()->getInstructionCount() > LargestFunction)
    return;
  for (BasicBlock *Block : L.blocks())
    if (any_of(*Block, [&](Instruction &I) { return stepsOverLocalArray(I, L, Values); }))
      return askToUnroll(L, Turns);
}

} // namespace cxo
