// A constant such as `const std::vector<int> table = ...` holds host addresses, so its bytes are of
// no use on a device. The first kernel that needs it runs its initialiser there, once.
//
//   entry:   =>   entry: if (!guard && __cxa_guard_acquire(guard)) { init(); release(guard); }
#include "extract/Extract.h"
#include "ir/Marks.h"
#include "ir/Reach.h"
#include "ir/Rewrite.h"
#include "pipeline/Passes.h"

#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace cxo {
namespace {

/// Lists what `From` needs built, each variable after those that its initialiser uses.
void order(GlobalValue &From, ReferenceGraph &Graph, DenseSet<GlobalValue *> &Seen,
           std::vector<GlobalVariable *> &Ordered) {
  const auto IsBuilt = [&](GlobalValue &G) { return &G != &From && markOf(G, mark::Initialiser); };
  for (GlobalValue *G : Graph.reachableFrom({&From}, IsBuilt))
    if (IsBuilt(*G) && Seen.insert(G).second) {
      order(*G, Graph, Seen, Ordered);
      Ordered.push_back(cast<GlobalVariable>(G));
    }
}

void buildOnce(GlobalVariable &Var, Instruction &Before) {
  Module &M = *Var.getParent();
  IRBuilder<> B(&Before);
  const std::string GuardName = (BuiltGuardPrefix + Var.getName()).str();
  GlobalVariable *Guard = M.getOrInsertGlobal(GuardName, B.getInt64Ty(), [&] {
    return new GlobalVariable(M, B.getInt64Ty(), false, GlobalValue::InternalLinkage, B.getInt64(0),
                              GuardName);
  });
  Guard->setAlignment(Align(8));

  LoadInst *Done = B.CreateAlignedLoad(B.getInt8Ty(), Guard, Align(8));
  Done->setAtomic(AtomicOrdering::Acquire);
  B.SetInsertPoint(SplitBlockAndInsertIfThen(B.CreateIsNull(Done), &Before, false));
  Value *First = B.CreateIsNotNull(emitCall(B, "__cxa_guard_acquire", B.getInt32Ty(), {Guard}));
  B.SetInsertPoint(SplitBlockAndInsertIfThen(First, B.GetInsertPoint(), false));
  emitCall(B, *markOf(Var, mark::Initialiser), B.getVoidTy())->addFnAttr(Attribute::NoInline);
  emitCall(B, "__cxa_guard_release", B.getVoidTy(), {Guard});
}

} // namespace

void runInitialisers(Module &M, Unit &) {
  if (none_of(M.globals(),
              [](const GlobalVariable &Var) { return markOf(Var, mark::Initialiser); }))
    return;
  ReferenceGraph Graph;
  for (Function *Entry : entryPoints(M)) {
    DenseSet<GlobalValue *> Seen;
    std::vector<GlobalVariable *> Ordered;
    order(*Entry, Graph, Seen, Ordered);
    Instruction &Start = Entry->getEntryBlock().front();
    for (GlobalVariable *Var : Ordered)
      buildOnce(*Var, Start);
  }
  // Each is now like a constant that a function builds on its first call.
  for (GlobalVariable &Var : M.globals())
    if (Var.hasAttribute(mark::Initialiser)) {
      Var.setAttributes(Var.getAttributes().removeAttribute(M.getContext(), mark::Initialiser));
      Var.addAttribute(mark::Local);
    }
}

} // namespace cxo
