// A stack overflow would kill a GPU's context. Where a kernel's depth is not known, because of
// recursion, indirect calls or `alloca`, each function that can deepen the stack checks it first.
//
//   f:   =>   f: if (stack base - stack pointer > __cxo_stack_bytes()) __cxo_fault(stack);
#include "ir/Checks.h"
#include "ir/Marks.h"
#include "ir/Reach.h"
#include "ir/Rewrite.h"
#include "pipeline/Passes.h"

#include "llvm/ADT/SCCIterator.h"
#include "llvm/Analysis/CallGraph.h"

using namespace llvm;

namespace cxo {
namespace {

bool isDynamicAlloca(const Instruction &I) {
  return isa<AllocaInst>(I) && !cast<AllocaInst>(I).isStaticAlloca();
}

bool isIndirectCall(const Instruction &I) {
  return isa<CallBase>(I) && cast<CallBase>(I).isIndirectCall();
}

bool callsDefined(const Instruction &I) {
  const auto *Call = dyn_cast<CallBase>(&I);
  return isIndirectCall(I) ||
         (Call && Call->getCalledFunction() && !Call->getCalledFunction()->isDeclaration());
}

/// The functions that make the depth of their callers unknown.
DenseSet<const GlobalValue *> findUnbounded(Module &M) {
  DenseSet<const GlobalValue *> Found;
  CallGraph Calls(M);
  for (auto Component = scc_begin(&Calls); !Component.isAtEnd(); ++Component)
    for (const CallGraphNode *Node : *Component)
      if (Function *F = Node->getFunction();
          F && (Component.hasCycle() || any_of(instructions(F), isDynamicAlloca) ||
                any_of(instructions(F), isIndirectCall)))
        Found.insert(F);
  return Found;
}

/// `Wanted` is the number of bytes about to be taken.
void guard(Instruction &Before, Value *Wanted) {
  IRBuilder<> B(&Before);
  Value *Base = emitCall(B, "__cxo_stack_base", B.getPtrTy());
  Value *Used = B.CreatePtrDiff(B.getInt8Ty(), Base, B.CreateStackSave());
  Value *Limit = B.CreateZExt(emitCall(B, "__cxo_stack_bytes", B.getInt32Ty()), B.getInt64Ty());
  Value *Over = B.CreateICmpSGT(Used, Limit);
  if (Wanted)
    Over = B.CreateOr(Over, B.CreateICmpUGT(Wanted, B.CreateSub(Limit, Used)));
  branchToFault(B, Over);
  if (!Wanted)
    B.SetCurrentDebugLocation({});
  emitFault(B, detail::site_kind::stack, "", Limit);
}

/// Returns whether `F` needed any guard.
bool guardFunction(Function &F) {
  const bool Deepens = !F.hasFnAttribute(mark::Entry) && any_of(instructions(F), callsDefined);
  const SmallVector<Instruction *> Allocas(
      make_pointer_range(make_filter_range(instructions(F), isDynamicAlloca)));
  if (!Deepens && Allocas.empty())
    return false;

  Instruction &Start = gatherSlots(F);
  if (Deepens)
    guard(Start, nullptr);
  for (Instruction *I : Allocas) {
    auto *Alloca = cast<AllocaInst>(I);
    IRBuilder<> B(Alloca);
    // Capped, so that no count wraps the product to something small.
    Value *Count = B.CreateBinaryIntrinsic(
        Intrinsic::umin, B.CreateZExtOrTrunc(Alloca->getArraySize(), B.getInt64Ty()),
        B.getInt64(UINT32_MAX));
    const TypeSize Each = F.getDataLayout().getTypeAllocSize(Alloca->getAllocatedType());
    guard(*Alloca, B.CreateMul(Count, B.getInt64(Each)));
  }
  return true;
}

} // namespace

void guardStacks(Module &M, Unit &U) {
  DenseSet<const GlobalValue *> Unbounded = findUnbounded(M);
  if (Unbounded.empty())
    return;
  const auto IsUnbounded = [&](const GlobalValue *G) { return Unbounded.contains(G); };
  std::vector<std::pair<Function *, GlobalSet>> Kernels;
  GlobalSet Exposed;
  ReferenceGraph Graph;
  for (Function *Entry : entryPoints(M)) {
    const GlobalSet &Reached = Kernels.emplace_back(Entry, Graph.reachableInLaunch(*Entry)).second;
    if (any_of(Reached, IsUnbounded))
      Exposed.insert_range(Reached);
  }
  for (GlobalValue *G : Exposed)
    if (auto *F = dyn_cast<Function>(G); F && guardFunction(*F))
      Unbounded.insert(F);
  // A guard needs its limit set, also when a shallow kernel shares the function.
  for (const auto &[Entry, Reached] : Kernels)
    if (any_of(Reached, IsUnbounded))
      U.flagsOf(*Entry) |= detail::unbounded_stack;
}

} // namespace cxo
