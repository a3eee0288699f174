// After a fault, later kernels on the stream must do nothing. Waiting for the flag at the start
// would add a trip to memory to every thread's life, so the flag is loaded first and tested as late
// as is safe: before the first effect, the first loop, or the first step that depends on data which
// the fault may have left unspecified.
//
//   x = a[i]; c[i] = x;   =>   skip = stream->Faulted; x = a[i]; if (skip) exit; c[i] = x;
#include "ir/Checks.h"
#include "ir/Marks.h"
#include "ir/Reach.h"
#include "ir/Rewrite.h"
#include "pipeline/Passes.h"

#include <cxo/detail/simt.hpp>

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace cxo {
namespace {

void exitIf(Value *Flag, Instruction &Before) {
  IRBuilder<> B(&Before);
  // A branch would invite `llc` to sink the loads above it.
  auto *Exit = InlineAsm::get(FunctionType::get(B.getVoidTy(), {Flag->getType()}, false),
                              "{ .reg .pred skip; setp.ne.u32 skip, $0, 0; @skip exit; }",
                              "r,~{memory}", true);
  B.CreateCall(Exit, {Flag})->setDoesNotThrow();
}

bool readsParameter(const Instruction &Load) {
  const auto *Arg = dyn_cast<Argument>(getUnderlyingObject(Load.getOperand(0)));
  return Arg && Arg->hasByValAttr();
}

/// The first instruction of `Block` that a skipped kernel must not run. Adds to `Data` on the way.
Instruction *firstUnsafe(BasicBlock &Block, DenseSet<const Value *> &Data) {
  for (Instruction &I : Block) {
    // A second fault on a stream records nothing and ends the thread.
    if (isFault(I))
      return nullptr;
    const bool FromData =
        any_of(I.operand_values(), [&](const Value *V) { return Data.contains(V); });
    const bool Marker = isa<IntrinsicInst>(I) && cast<IntrinsicInst>(I).isAssumeLikeIntrinsic();
    const bool Steers = I.isTerminator() || I.mayReadFromMemory() || isa<AllocaInst>(I);
    const bool Calls =
        isa<CallBase>(I) && (!isa<IntrinsicInst>(I) || cast<CallBase>(I).isConvergent());
    if (!Marker && (I.mayHaveSideEffects() || Calls || (FromData && Steers)))
      return &I;
    if (FromData || (I.mayReadFromMemory() && !(isa<LoadInst>(I) && readsParameter(I))))
      Data.insert(&I);
  }
  return nullptr;
}

void insertCheck(Function &Entry, bool AtOnce) {
  IRBuilder<> B(&gatherSlots(Entry));
  Value *Stream = Entry.getArg(Entry.arg_size() - 2);
  // What LLVM inferred did not foresee this load.
  Entry.setAttributes(
      Entry.getAttributes().removeParamAttributes(B.getContext(), Entry.arg_size() - 2));
  Entry.removeFnAttr(Attribute::Memory);
  static_assert(offsetof(abi::StreamState, Faulted) == 0);
  LoadInst *Flag = B.CreateLoad(B.getInt32Ty(), Stream, "skip");
  if (AtOnce)
    return exitIf(Flag, *Flag->getNextNode());

  const DenseSet<const BasicBlock *> Looping = blocksInCycles(Entry);
  DenseSet<const BasicBlock *> Unchecked = {&Entry.getEntryBlock()};
  DenseSet<const Value *> Data;
  for (BasicBlock *Block : ReversePostOrderTraversal<Function *>(&Entry)) {
    if (!Unchecked.contains(Block))
      continue;
    if (Instruction *Unsafe = firstUnsafe(*Block, Data))
      exitIf(Flag, *Unsafe);
    else if (any_of(successors(Block), [&](BasicBlock *Next) { return Looping.contains(Next); }))
      exitIf(Flag, *Block->getTerminator());
    else
      Unchecked.insert_range(successors(Block));
  }
}

} // namespace

void insertSkipCheck(Module &M, Unit &U) {
  for (Function *Entry : entryPoints(M)) {
    const bool Together = U.flagsOf(*Entry) & detail::traps_on_fault;
    // Beside a kernel that still runs, only some threads might see the flag, and the others would
    // wait for them for ever. Such a kernel tests it after its wait.
    if (!Entry->hasFnAttribute(mark::Foreign) &&
        !(Together && (U.flagsOf(*Entry) & detail::waits_for_previous)))
      insertCheck(*Entry, Together);
  }
}

} // namespace cxo
