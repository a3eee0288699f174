// A GPU is quick to add each thread's result to one total, but the CPU device's cores would fight
// over its line of cache. Where such updates are the last thing that threads do, a row of them
// makes its updates in one step. The operands are still applied one by one, so floats round as they
// would.
//
//   for (x) atomic(total += f(x));   =>   for (x) v[x] = f(x); atomic(for (x) total += v[x]);
#include "ir/Rewrite.h"
#include "ir/ThreadLoops.h"
#include "optimize/ThreadParts.h"
#include "pipeline/Passes.h"

#include "llvm/Analysis/LoopIterator.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/LowerAtomic.h"

using namespace llvm;

namespace cxo {
namespace {

/// The threads use such a variable one after another, and each must find its own update there.
bool mayBeLocal(const Value *Pointer) {
  SmallVector<const Value *> Objects;
  getUnderlyingObjects(Pointer, Objects, nullptr, /*MaxLookup=*/0);
  return any_of(Objects, IsaPred<AllocaInst>);
}

bool canGather(ThreadLoop &Row, const AtomicRMWInst &Update) {
  const Type *Operand = Update.getType();
  return Update.use_empty() && !Update.isVolatile() &&
         Row.Loops.getLoopFor(Update.getParent()) == Row.Threads &&
         Row.Threads->isLoopInvariant(Update.getPointerOperand()) &&
         !mayBeLocal(Update.getPointerOperand()) &&
         (Operand->isIntegerTy() || Operand->isFloatTy() || Operand->isDoubleTy()) &&
         Operand->getPrimitiveSizeInBits() <= 64;
}

bool touchesOthers(const Instruction &I) {
  if (const Value *Pointer = getLoadStorePointerOperand(&I))
    return !isa<AllocaInst>(getUnderlyingObject(Pointer));
  return (I.mayReadOrWriteMemory() || I.mayHaveSideEffects()) && !I.isLifetimeStartOrEnd() &&
         !I.isDroppable();
}

/// The updates after which a thread touches nothing that others can see but by more of them, the
/// last first.
SmallVector<AtomicRMWInst *> findLastUpdates(ThreadLoop &Row) {
  SmallVector<AtomicRMWInst *> Found;
  // From the start of these blocks to the thread's end. One of an inner loop never is.
  DenseSet<const BasicBlock *> Quiet;
  LoopBlocksDFS Order(Row.Threads);
  Order.perform(&Row.Loops);
  for (BasicBlock *Block : make_range(Order.beginPostorder(), Order.endPostorder())) {
    const auto IsLast = [&](Instruction &I) {
      auto *Update = dyn_cast<AtomicRMWInst>(&I);
      if (!Update || !canGather(Row, *Update) || !touchesOthers(I))
        return !touchesOthers(I);
      Found.push_back(Update);
      return true;
    };
    const auto Ends = [&](const BasicBlock *Next) {
      return Quiet.contains(Next) || endsInFault(*Next);
    };
    if ((Block == Row.Threads->getLoopLatch() || all_of(successors(Block), Ends)) &&
        all_of(reverse(*Block), IsLast))
      Quiet.insert(Block);
  }
  return Found;
}

/// `B` is after the loop.
void gather(AtomicRMWInst &Update, IRBuilderBase &Before, IRBuilderBase &B) {
  Type *Operand = Update.getType(), *Bits = B.getIntNTy(Operand->getPrimitiveSizeInBits());
  AllocaInst *Operands = createThreadArray(B, Operand),
             *Count = createSlot(B, B.getInt64Ty(), Align(8));
  AllocaInst *Total = createSlot(B, Operand, Update.getAlign());
  Before.CreateStore(B.getInt64(0), Count);

  IRBuilder<> Each(&Update);
  Value *Size = Each.CreateLoad(B.getInt64Ty(), Count);
  Each.CreateStore(Update.getValOperand(), ThreadParts::element(Each, Operands, Size));
  Each.CreateStore(Each.CreateAdd(Size, B.getInt64(1)), Count);

  Size = B.CreateLoad(B.getInt64Ty(), Count);
  const auto Fails = [&] {
    LoadInst *Old = B.CreateAlignedLoad(Bits, Update.getPointerOperand(), Update.getAlign());
    Old->setAtomic(AtomicOrdering::Monotonic);
    B.CreateStore(B.CreateBitCast(Old, Operand), Total);
    emitCounted(B, Size, [&](Value *Next) {
      B.CreateStore(
          buildAtomicRMWValue(Update.getOperation(), B, B.CreateLoad(Operand, Total),
                              B.CreateLoad(Operand, ThreadParts::element(B, Operands, Next))),
          Total);
    });
    Value *Swap = B.CreateAtomicCmpXchg(
        Update.getPointerOperand(), Old, B.CreateBitCast(B.CreateLoad(Operand, Total), Bits),
        Update.getAlign(), Update.getOrdering(), AtomicOrdering::Monotonic);
    return B.CreateNot(B.CreateExtractValue(Swap, 1));
  };
  emitIf(B, B.CreateIsNotNull(Size), [&] { emitWhile(B, Fails, [] {}); });
  Update.eraseFromParent();
}

} // namespace

void gatherAtomics(Module &M, Unit &U) {
  if (U.Options.Sanitize)
    return;
  forEachThreadLoop(M, [](ThreadLoop &Row) {
    const SmallVector<AtomicRMWInst *> Updates = findLastUpdates(Row);
    if (Updates.empty())
      return;
    BasicBlock *Latch = Row.Threads->getLoopLatch();
    BasicBlock *After = blockAfter(*Row.Threads);
    IRBuilder<> B(BasicBlock::Create(Latch->getContext(), "", Latch->getParent(), After));
    Latch->getTerminator()->replaceSuccessorWith(After, B.GetInsertBlock());
    for (AtomicRMWInst *Update : reverse(Updates))
      gather(*Update, Row.Before, B);
    After->replacePhiUsesWith(Latch, B.GetInsertBlock());
    B.CreateBr(After);
  });
}

} // namespace cxo
