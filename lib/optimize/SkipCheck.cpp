// After a fault, later kernels on the stream must do nothing. Waiting for the flag at the start
// would add a trip to memory to every thread's life, so the flag is loaded first and tested as late
// as is safe: before the first effect, the first loop, or the first step that depends on data which
// the fault may have left unspecified. The launch's tag says when it need not be loaded at all.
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
#include "llvm/Support/NVPTXAddrSpace.h"

using namespace llvm;

namespace cxo {
namespace {

constexpr std::size_t ShortConditional = 12;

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

Value *loadFlag(IRBuilderBase &B, Value *Stream, Value *Tag) {
  static_assert(offsetof(abi::StreamState, Faulted) == 0);
  Value *Clear = B.CreateTrunc(B.CreateAnd(Tag, abi::NoFaultBefore), B.getInt32Ty());
  Stream = B.CreateAddrSpaceCast(Stream, B.getPtrTy(NVPTXAS::ADDRESS_SPACE_GLOBAL));
  auto *Load = InlineAsm::get(
      FunctionType::get(B.getInt32Ty(), {Stream->getType(), Clear->getType()}, false),
      "{ .reg .pred unsure; setp.eq.u32 unsure, $2, 0; mov.u32 $0, 0; "
      "@unsure ld.global.u32 $0, [$1]; }",
      "=&r,l,r", true);
  CallInst *Flag = B.CreateCall(Load, {Stream, Clear}, "skip");
  Flag->setDoesNotThrow();
  return Flag;
}

/// Whether `I` has no effect that outlasts its block, and no need of threads that may have ended.
bool staysInBlock(const Instruction &I, const DenseSet<const Value *> &Data) {
  if (const auto *Store = dyn_cast<StoreInst>(&I)) {
    const Value *Object = getUnderlyingObject(Store->getPointerOperand());
    return !Data.contains(Store->getPointerOperand()) &&
           (isa<AllocaInst>(Object) ||
            Object->getType()->getPointerAddressSpace() == NVPTXAS::ADDRESS_SPACE_SHARED);
  }
  return calleeName(I) == "llvm.nvvm.barrier.cta.sync.aligned.all" ||
         (calleeName(I).starts_with("llvm.nvvm.shfl.sync.") && !Data.contains(I.getOperand(0)));
}

/// The first instruction of `Block` that a skipped kernel must not run. Adds to `Data` on the way.
Instruction *firstUnsafe(BasicBlock &Block, const Value *Flag, DenseSet<const Value *> &Data) {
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
    if (!Marker && &I != Flag && !staysInBlock(I, Data) &&
        (I.mayHaveSideEffects() || Calls || (FromData && Steers)))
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
  Value *Flag = loadFlag(B, Stream, Entry.getArg(Entry.arg_size() - 1));
  if (AtOnce)
    return exitIf(Flag, *B.GetInsertPoint());

  const DenseSet<const BasicBlock *> Looping = blocksInCycles(Entry);
  DenseSet<const BasicBlock *> Unchecked = {&Entry.getEntryBlock()};
  DenseSet<const Value *> Data;
  const auto NeedsTestBefore = [&](BasicBlock *Next) {
    // `ptxas` would not predicate a short conditional that held the test.
    const BasicBlock *Join = Next->getSingleSuccessor();
    return Looping.contains(Next) ||
           (Join && Next->getSinglePredecessor() && Next->size() <= ShortConditional &&
            !isa<ReturnInst>(Join->front()) && firstUnsafe(*Next, Flag, Data));
  };
  for (BasicBlock *Block : ReversePostOrderTraversal<Function *>(&Entry)) {
    if (!Unchecked.contains(Block))
      continue;
    if (Instruction *Unsafe = firstUnsafe(*Block, Flag, Data))
      exitIf(Flag, *Unsafe);
    else if (any_of(successors(Block), NeedsTestBefore))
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
