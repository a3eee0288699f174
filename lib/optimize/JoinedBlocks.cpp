// In each step of a grid-stride loop, a block of 256 threads touches a kilobyte of an array. Memory
// gives runs that short at little more than half its speed, with prefetches or without. Where a
// kernel knows its threads and blocks along x only by `block * size + thread`, a block can run its
// successors' threads too, simply by counting on:
//
//   for (x < size) f(block * size + x);
//
//     =>   if (block % 4 == 0) for (x < 4 * size) f(block * size + x);
//
// The runtime chooses how many to join, so that the sum never wraps and all cores have work.
#include "optimize/JoinedBlocks.h"

#include "runtime/Abi.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/CFG.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Operator.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace cxo {
namespace {

using ValueSet = SmallPtrSet<const Value *, 8>;

constexpr std::uint64_t SizeOffset = offsetof(abi::CpuBlock, BlockDim),
                        GridOffset = offsetof(abi::CpuBlock, GridDim),
                        IdOffset = offsetof(abi::CpuBlock, BlockId);

/// Of the block and the thread that are passed to it, the runtime works out the true ones.
bool namesCulprit(const Use &Operand) {
  const auto *Call = dyn_cast<CallBase>(Operand.getUser());
  return Call && Call->getCalledFunction() &&
         Call->getCalledFunction()->getName() == "__cxo_raise" &&
         (Operand->getType()->isPointerTy() || Operand.getOperandNo() + 3 == Call->arg_size());
}

void addWithExtensions(ValueSet &All, const Value &V) {
  All.insert(&V);
  for (const User *Each : V.users())
    if (isa<ZExtInst, SExtInst>(Each))
      addWithExtensions(All, *Each);
}

/// Finds the loads of the block's size and place along x. False if the kernel reads anything else
/// that differs between blocks, such as their shared memory.
bool findLoads(const Value &Address, std::uint64_t Offset, ValueSet &Sizes, ValueSet &Ids) {
  return all_of(Address.uses(), [&](const Use &Operand) {
    if (const auto *Field = dyn_cast<GetElementPtrInst>(Operand.getUser())) {
      APInt Further(64, 0);
      return Field->accumulateConstantOffset(Field->getDataLayout(), Further) &&
             findLoads(*Field, Offset + Further.getZExtValue(), Sizes, Ids);
    }
    const auto *Load = dyn_cast<LoadInst>(Operand.getUser());
    if (!Load)
      return namesCulprit(Operand);
    if (Offset == SizeOffset || Offset == IdOffset)
      addWithExtensions(Offset == IdOffset ? Ids : Sizes, *Load);
    return Load->getType()->isIntegerTy(32) && Offset % 4 == 0 &&
           (Offset - SizeOffset < sizeof(abi::Dim3) || Offset - GridOffset < sizeof(abi::Dim3) ||
            Offset - IdOffset < sizeof(abi::Dim3) || Offset == offsetof(abi::CpuBlock, Proved));
  });
}

/// Finds the products of those two. False if the block's place is used for anything else.
bool findStarts(const ValueSet &Ids, const ValueSet &Sizes, ValueSet &Starts) {
  for (const Value *Id : Ids)
    for (const Use &Operand : Id->uses()) {
      const User *Reader = Operand.getUser();
      if (Ids.contains(Reader))
        continue;
      if (!isa<MulOperator>(Reader) ||
          !Sizes.contains(Reader->getOperand(1 - Operand.getOperandNo())))
        return false;
      addWithExtensions(Starts, *Reader);
    }
  return true;
}

/// Joining takes from a block's start what it adds to a thread's x. Whether that cancels out
/// before anything but a sum sees it, in whatever order LLVM has put the terms.
bool cancelsOut(Function &Thread, const ValueSet &Threads, const ValueSet &Starts) {
  DenseMap<const Value *, int> Excess;
  for (const Value *Each : Threads)
    Excess[Each] = 1;
  for (const Value *Each : Starts)
    Excess[Each] = -1;
  const auto IsTerm = [&](const Value *V) { return Threads.contains(V) || Starts.contains(V); };
  SmallVector<Instruction *> Partial;
  for (BasicBlock *Block : ReversePostOrderTraversal<Function *>(&Thread))
    for (Instruction &Sum : *Block) {
      if (!isa<AddOperator>(Sum))
        continue;
      const Value *A = Sum.getOperand(0), *B = Sum.getOperand(1);
      const int Total = Excess.lookup(A) + Excess.lookup(B);
      if (std::abs(Total) > 1)
        return false;
      if (Total != 0)
        Excess[&Sum] = Total;
      if (Total != 0 || (Excess.contains(A) && !(IsTerm(A) && IsTerm(B))))
        Partial.push_back(&Sum);
    }
  for (const Value *Each : make_first_range(Excess))
    for (const Use &Operand : Each->uses())
      if (!isa<AddOperator>(Operand.getUser()) && !IsTerm(Operand.getUser()) &&
          !(Threads.contains(Each) && namesCulprit(Operand)))
        return false;
  // These may now wrap on the way to the same total.
  for (Instruction *Sum : Partial)
    Sum->dropPoisonGeneratingFlags();
  return true;
}

} // namespace

bool prepareToJoinBlocks(Function &Thread) {
  SmallVector<std::pair<const BasicBlock *, const BasicBlock *>> Loops;
  FindFunctionBackedges(Thread, Loops);
  ValueSet Sizes, Ids, Threads, Starts;
  addWithExtensions(Threads, *Thread.getArg(Thread.arg_size() - 3));
  return !Loops.empty() && findLoads(*Thread.getArg(Thread.arg_size() - 4), 0, Sizes, Ids) &&
         findStarts(Ids, Sizes, Starts) && cancelsOut(Thread, Threads, Starts);
}

Value *joinBlocks(IRBuilderBase &B, Value *Block, Value *Most) {
  const auto Read = [&](std::uint64_t Offset) {
    return B.CreateLoad(B.getInt32Ty(), B.CreateConstGEP1_64(B.getInt8Ty(), Block, Offset));
  };
  Value *Id = Read(IdOffset);
  Most = B.CreateBinaryIntrinsic(Intrinsic::umax, Most, B.getInt32(1));
  B.SetInsertPoint(SplitBlockAndInsertIfThen(B.CreateIsNull(B.CreateURem(Id, Most)),
                                             B.GetInsertPoint(), /*Unreachable=*/false));
  Value *Left = B.CreateSub(Read(GridOffset), Id);
  return B.CreateMul(B.CreateBinaryIntrinsic(Intrinsic::umin, Most, Left), Read(SizeOffset));
}

} // namespace cxo
