// Each call that reports a fault is some ten instructions, which `ptxas` leaves in the middle of
// the code that they guard. Checks outside loops can share one. In a loop, setting up the shared
// call's arguments would cost each iteration more than the jump over its own.
//
//   if (a) report(1, i, n); ... if (b) report(2, j, m);   =>   if (a) goto fault; ... if (b) ...
#include "ir/Checks.h"
#include "ir/Reach.h"
#include "ir/Rewrite.h"
#include "pipeline/Passes.h"

#include "llvm/ADT/MapVector.h"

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
    if (none_of(instructions(F), isFault))
      continue;
    DenseSet<const BasicBlock *> FromLoops;
    const DenseSet<const BasicBlock *> Looping = blocksInCycles(F);
    for (BasicBlock &Block : F)
      if (const std::optional<Check> Found = checkAt(Block); Found && Looping.contains(&Block))
        FromLoops.insert(Found->Fault->getParent());
    MapVector<Value *, SmallVector<CallBase *>> ByCallee;
    for (Instruction &I : instructions(F))
      if (isFault(I) && isa<UnreachableInst>(I.getNextNode()) && !FromLoops.contains(I.getParent()))
        ByCallee[cast<CallBase>(I).getCalledOperand()].push_back(cast<CallBase>(&I));
    for (const auto &[Callee, Faults] : ByCallee)
      if (Faults.size() > 1)
        join(Faults);
  }
}

} // namespace cxo
