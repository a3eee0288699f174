// PTX has no addresses of labels, so each label gets a number and `goto *p` becomes a switch.
//
//   p = &&done; ... goto *p;   =>   p = 1; ... switch (p) { case 1: goto done; }
#include "ir/Rewrite.h"
#include "pipeline/Passes.h"

using namespace llvm;

namespace cxo {

void lowerComputedGoto(Module &M, Unit &) {
  DenseMap<BasicBlock *, ConstantInt *> Numbers;
  for (Function &F : M)
    for (BasicBlock &Label : F)
      if (Label.hasAddressTaken())
        Numbers.try_emplace(&Label,
                            ConstantInt::get(Type::getInt64Ty(M.getContext()), Numbers.size() + 1));
  for (IndirectBrInst *Jump : instructionsOf<IndirectBrInst>(M)) {
    IRBuilder<> B(Jump);
    BasicBlock *Nowhere = BasicBlock::Create(M.getContext(), "", Jump->getFunction());
    IRBuilder<>(Nowhere).CreateUnreachable();
    SwitchInst *Switch =
        B.CreateSwitch(B.CreatePtrToInt(Jump->getAddress(), B.getInt64Ty()), Nowhere);
    for (BasicBlock *Label : successors(Jump)) {
      ConstantInt *Number =
          Numbers.try_emplace(Label, B.getInt64(Numbers.size() + 1)).first->second;
      if (Switch->findCaseValue(Number) == Switch->case_default())
        Switch->addCase(Number, Label);
      else
        Label->removePredecessor(Jump->getParent(), /*KeepOneInputPHIs=*/true);
    }
    Jump->eraseFromParent();
  }
  for (const auto &[Label, Number] : Numbers)
    if (BlockAddress *Address = BlockAddress::lookup(Label)) {
      Address->replaceAllUsesWith(ConstantExpr::getIntToPtr(Number, Address->getType()));
      Address->destroyConstant();
    }
}

} // namespace cxo
