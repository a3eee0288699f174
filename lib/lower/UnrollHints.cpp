// Turns `__cxo_unroll(n)` into the metadata that `#pragma unroll n` would put on the loop around
// it.
//
//   loop: __cxo_unroll(4); br %loop   =>   loop: br %loop, !{"llvm.loop.unroll.count", 4}
#include "ir/Rewrite.h"
#include "ir/Source.h"
#include "pipeline/Passes.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"

using namespace llvm;

namespace cxo {
namespace {

MDNode *hintFor(ConstantInt &Count) {
  LLVMContext &Context = Count.getContext();
  if (Count.isZero() || Count.isOne())
    return MDNode::get(Context,
                       MDString::get(Context, Count.isZero() ? "llvm.loop.unroll.full"
                                                             : "llvm.loop.unroll.disable"));
  return MDNode::get(
      Context, {MDString::get(Context, "llvm.loop.unroll.count"), ConstantAsMetadata::get(&Count)});
}

} // namespace

void applyUnrollHints(Module &M, Unit &U) {
  const Function *Analysed = nullptr;
  LoopInfo Loops;
  for (CallBase *Hint : callsOf(M, "__cxo_unroll")) {
    if (std::exchange(Analysed, Hint->getFunction()) != Hint->getFunction())
      Loops = LoopInfo(DominatorTree(*Hint->getFunction()));
    auto *Count = dyn_cast<ConstantInt>(Hint->getArgOperand(0));
    if (!Count)
      U.report(CallChains(M, U).describe(*Hint, "an unroll count must be a constant"));
    else if (Loop *Around = Loops.getLoopFor(Hint->getParent()))
      Around->setLoopID(makePostTransformationMetadata(M.getContext(), Around->getLoopID(),
                                                       {"llvm.loop.unroll."}, {hintFor(*Count)}));
    Hint->eraseFromParent();
  }
}

} // namespace cxo
