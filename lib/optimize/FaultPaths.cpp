// `ptxas` leaves the call that reports a fault in the middle of the code that it guards. With one
// such call in a function, each check is a branch that is not taken.
//
//   if (a) report(1, i, n); ... if (b) report(2, j, m);   =>   if (a) goto fault; ... if (b) ...
#include "ir/Checks.h"
#include "ir/Rewrite.h"
#include "pipeline/Passes.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace cxo {
namespace {

void join(ArrayRef<CallBase *> Faults) {
  CallBase &First = *Faults.front();
  IRBuilder<> B(BasicBlock::Create(First.getContext(), "fault", First.getFunction()));
  auto *Shared = cast<CallBase>(First.clone());
  for (Use &Arg : Shared->args()) {
    const unsigned Place = Arg.getOperandNo();
    if (!isa<Instruction>(Arg) &&
        all_of(Faults, [&](CallBase *Each) { return Each->getArgOperand(Place) == Arg; }))
      continue;
    PHINode *Phi = B.CreatePHI(Arg->getType(), Faults.size());
    for (CallBase *Each : Faults)
      Phi->addIncoming(Each->getArgOperand(Place), Each->getParent());
    Arg = Phi;
  }
  Shared->setAttributes({});
  B.Insert(Shared);
  B.CreateUnreachable();
  for (CallBase *Each : Faults) {
    BasicBlock *Block = Each->getParent();
    Block->getTerminator()->eraseFromParent();
    Each->eraseFromParent();
    BranchInst::Create(B.GetInsertBlock(), Block);
  }
}

} // namespace

void joinFaultPaths(Module &M, Unit &U) {
  if (U.Options.OptLevel == 0)
    return;
  for (Function &F : M) {
    MapVector<Value *, SmallVector<CallBase *>> ByCallee;
    for (Instruction &I : instructions(F))
      if (isFault(I) && isa<UnreachableInst>(I.getNextNode()))
        ByCallee[cast<CallBase>(I).getCalledOperand()].push_back(cast<CallBase>(&I));
    for (const auto &[Callee, Faults] : ByCallee)
      if (Faults.size() > 1)
        join(Faults);
  }
}

} // namespace cxo
