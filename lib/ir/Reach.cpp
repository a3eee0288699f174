#include "ir/Reach.h"

#include "ir/Marks.h"

#include "llvm/ADT/SCCIterator.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace cxo {

void collectGlobals(Value &V, GlobalSet &Found) {
  if (auto *Global = dyn_cast<GlobalValue>(&V))
    Found.insert(Global);
  else if (auto *Compound = dyn_cast<Constant>(&V))
    for (Value *Operand : Compound->operand_values())
      collectGlobals(*Operand, Found);
}

const GlobalSet &ReferenceGraph::referencesOf(GlobalValue &From) {
  std::unique_ptr<GlobalSet> &Found = References[&From];
  if (Found)
    return *Found;
  Found = std::make_unique<GlobalSet>();

  if (auto *F = dyn_cast<Function>(&From)) {
    if (Error Failure = F->materialize())
      reportFatalUsageError(std::move(Failure));
    for (Instruction &I : instructions(F)) {
      for (Value *Operand : I.operand_values())
        collectGlobals(*Operand, *Found);
      if (const auto *Call = dyn_cast<CallBase>(&I); Call && Call->isIndirectCall())
        IndirectCallers.insert(F);
    }
    return *Found;
  }

  for (Value *Operand : From.operand_values())
    collectGlobals(*Operand, *Found);
  if (auto *Var = dyn_cast<GlobalVariable>(&From); Var && Var->hasAttribute(mark::Initialiser))
    if (Function *Init =
            Var->getParent()->getFunction(Var->getAttribute(mark::Initialiser).getValueAsString()))
      Found->insert(Init);
  return *Found;
}

GlobalSet ReferenceGraph::reachableFrom(ArrayRef<GlobalValue *> Roots,
                                        function_ref<bool(GlobalValue &)> Stop) {
  GlobalSet Reached(Roots.begin(), Roots.end());
  for (std::size_t Next = 0; Next < Reached.size(); ++Next)
    if (!Stop || !Stop(*Reached[Next]))
      Reached.insert_range(referencesOf(*Reached[Next]));
  return Reached;
}

GlobalSet ReferenceGraph::reachableInLaunch(Function &Entry) {
  GlobalSet Reached = reachableFrom({&Entry});
  if (none_of(Reached, [&](GlobalValue *G) { return IndirectCallers.contains(G); }))
    return Reached;

  SmallPtrSet<FunctionType *, 8> Called;
  for (std::size_t Next = 0; Next < Reached.size(); ++Next) {
    if (!IndirectCallers.contains(Reached[Next]))
      continue;
    for (Instruction &I : instructions(cast<Function>(Reached[Next]))) {
      auto *Call = dyn_cast<CallBase>(&I);
      if (!Call || !Call->isIndirectCall() || !Called.insert(Call->getFunctionType()).second)
        continue;
      for (Function &F : *Entry.getParent())
        if (F.getFunctionType() == Call->getFunctionType() && F.hasAddressTaken())
          Reached.insert_range(reachableFrom({&F}));
    }
  }
  return Reached;
}

DenseSet<const Function *> functionsReaching(Module &M,
                                             function_ref<bool(const Instruction &)> Holds) {
  SetVector<const Function *> Found;
  for (const Function &F : M)
    if (any_of(instructions(F), Holds))
      Found.insert(&F);
  for (std::size_t Next = 0; Next < Found.size(); ++Next)
    for (const Use &U : Found[Next]->uses())
      if (const auto *Call = dyn_cast<CallBase>(U.getUser()); Call && Call->isCallee(&U))
        Found.insert(Call->getFunction());
  return {Found.begin(), Found.end()};
}

DenseSet<const BasicBlock *> blocksInCycles(const Function &F) {
  DenseSet<const BasicBlock *> Found;
  for (auto Component = scc_begin(&F); !Component.isAtEnd(); ++Component)
    if (Component.hasCycle())
      Found.insert_range(*Component);
  return Found;
}

bool isKeptForLater(const Function &F) {
  return is_contained({"__cxo_raise", "__cxo_stack_bytes", "__cxo_cpu_poll"}, F.getName());
}

void removeUnreached(Module &M) {
  std::vector<GlobalValue *> Roots;
  for (Function &F : M)
    if (F.hasFnAttribute(mark::Entry) || isKeptForLater(F))
      Roots.push_back(&F);
  keepOnly(M, ReferenceGraph().reachableFrom(Roots));
}

void keepOnly(Module &M, const GlobalSet &Keep) {
  std::vector<GlobalValue *> Dead;
  for (GlobalValue &G : M.global_values())
    if (!Keep.contains(&G))
      Dead.push_back(&G);

  for (GlobalValue *G : Dead) {
    if (auto *F = dyn_cast<Function>(G))
      F->deleteBody();
    else if (auto *Var = dyn_cast<GlobalVariable>(G))
      Var->setInitializer(nullptr);
  }
  // A lazy reader holds pointers to functions until it has finished.
  if (Error Failure = M.materializeAll())
    reportFatalUsageError(std::move(Failure));
  // Finishing can itself delete outdated intrinsics.
  Dead.clear();
  for (GlobalValue &G : M.global_values())
    if (!Keep.contains(&G))
      Dead.push_back(&G);

  for (GlobalValue *G : Dead) {
    G->removeDeadConstantUsers();
    if (auto *F = dyn_cast<Function>(G); F && F->isIntrinsic() && !F->use_empty())
      continue;
    G->replaceAllUsesWith(PoisonValue::get(G->getType()));
    G->eraseFromParent();
  }
}

} // namespace cxo
