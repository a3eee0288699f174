// A thread that spins on a flag which nobody will set would hang the CPU device. Its scheduler can
// prove that if it knows the loops that only wait: those in which a turn changes nothing, and the
// next goes the same way unless what it reads has changed. Such a loop reports each turn.
//
//   while (!flag.load()) {}
//     =>   for (fresh = true; !flag.load(); fresh = false) Spin(site, fresh, {&flag});
#include "ir/Checks.h"
#include "ir/Reach.h"
#include "ir/Rewrite.h"
#include "pipeline/Passes.h"
#include "runtime/CpuCalls.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/LoopSimplify.h"

using namespace llvm;

namespace cxo {
namespace {

/// If `V` is loaded from `abi::CpuCalls`, the offset.
std::optional<std::size_t> serviceOffset(const Value &V) {
  const auto *Load = dyn_cast<LoadInst>(&V);
  std::int64_t Offset = 0;
  if (Load && cpuBlockOffset(*GetPointerBaseWithConstantOffset(Load->getPointerOperand(), Offset,
                                                               Load->getDataLayout())) ==
                  offsetof(abi::CpuBlock, Calls))
    return Offset;
  return std::nullopt;
}

bool callsService(const Instruction &I, std::size_t Offset) {
  return isa<CallBase>(I) && serviceOffset(*cast<CallBase>(I).getCalledOperand()) == Offset;
}

bool testsMbarrier(const Instruction &I) {
  return callsService(I, offsetof(abi::CpuCalls, MbarrierWait)) &&
         cast<CallBase>(I).getArgOperand(4) == ConstantInt::getFalse(I.getContext());
}

bool isExchange(const Instruction &I) {
  const auto *Update = dyn_cast<AtomicRMWInst>(&I);
  return Update && Update->getType()->isIntegerTy() &&
         (Update->getOperation() == AtomicRMWInst::Xchg ||
          Update->getOperation() == AtomicRMWInst::Or);
}

/// The address of what `I` reads, if another thread could change that.
Value *watchedBy(Instruction &I) {
  if (testsMbarrier(I))
    return I.getOperand(2);
  if (isExchange(I) || isa<AtomicCmpXchgInst>(I) ||
      (isa<LoadInst>(I) && !loadsLaunchConstant(I) && !cpuBlockOffset(I) && !serviceOffset(I) &&
       !isa<AllocaInst>(getUnderlyingObject(I.getOperand(0)))))
    return I.getOperand(0);
  return nullptr;
}

/// Whether each turn computes the same `V`, whatever it reads.
bool isSteady(const Value &V, const Loop &Turns, SmallPtrSetImpl<const Value *> &Seen) {
  const auto *I = dyn_cast<Instruction>(&V);
  if (!I || !Turns.contains(I) || loadsLaunchConstant(*I) || !Seen.insert(I).second)
    return true;
  return !isa<PHINode>(I) && !I->mayReadOrWriteMemory() &&
         all_of(I->operand_values(),
                [&](const Value *Each) { return isSteady(*Each, Turns, Seen); });
}

/// Whether what one turn hands to the next, such as a count of them, can steer it.
bool remembers(const Loop &Turns) {
  SetVector<const Instruction *> Carried;
  for (const PHINode &Phi : Turns.getHeader()->phis())
    if (SmallPtrSet<const Value *, 16> Seen;
        !Turns.getLoopLatch() ||
        !isSteady(*Phi.getIncomingValueForBlock(Turns.getLoopLatch()), Turns, Seen))
      Carried.insert(&Phi);
  for (unsigned Next = 0; Next < Carried.size(); ++Next) {
    const Instruction &I = *Carried[Next];
    if (I.isTerminator() || I.mayReadOrWriteMemory())
      return true;
    for (const User *Each : I.users())
      if (Turns.contains(cast<Instruction>(Each)))
        Carried.insert(cast<Instruction>(Each));
  }
  return false;
}

/// The read that the loop waits on, or null if it does more than wait.
Instruction *findWait(const Loop &Turns) {
  Instruction *Found = nullptr;
  for (BasicBlock *Block : Turns.blocks())
    for (Instruction &I : *Block) {
      if (watchedBy(I)) {
        if (!Found && (I.isAtomic() || I.isVolatile() || testsMbarrier(I)))
          Found = &I;
      } else if ((I.mayReadOrWriteMemory() || I.mayHaveSideEffects()) &&
                 !isa<LoadInst, FenceInst>(I) && !I.isDroppable() &&
                 !callsService(I, offsetof(abi::CpuCalls, Yield)) &&
                 !is_contained({"__cxo_site", "__cxo_context"}, calleeName(I))) {
        return nullptr;
      }
    }
  return remembers(Turns) ? nullptr : Found;
}

/// Whether `I` has just changed memory. Null if it never does.
Value *changedBy(IRBuilderBase &B, Instruction &I) {
  if (isa<AtomicCmpXchgInst>(I))
    return B.CreateAnd(B.CreateExtractValue(&I, 1),
                       B.CreateICmpNE(I.getOperand(1), I.getOperand(2)));
  if (!isExchange(I))
    return nullptr;
  const bool Sets = cast<AtomicRMWInst>(I).getOperation() == AtomicRMWInst::Or;
  return B.CreateICmpNE(&I, Sets ? B.CreateOr(&I, I.getOperand(1)) : I.getOperand(1));
}

void reportTurns(const Loop &Turns, const Instruction &Wait) {
  SmallVector<Instruction *> Reads;
  for (BasicBlock *Block : Turns.blocks())
    append_range(Reads, make_pointer_range(make_filter_range(*Block, watchedBy)));
  IRBuilder<> B(Turns.getLoopPreheader()->getTerminator());
  Type *List = ArrayType::get(B.getPtrTy(), Reads.size());
  Value *Fresh = createSlot(B, B.getInt1Ty(), Align(1)), *Addresses = createSlot(B, List, Align(8));
  B.CreateStore(B.getTrue(), Fresh);
  B.CreateStore(Constant::getNullValue(List), Addresses);
  for (const auto [Number, Read] : enumerate(Reads)) {
    B.SetInsertPoint(Read->getNextNode());
    B.CreateStore(watchedBy(*Read), B.CreateConstGEP1_64(B.getPtrTy(), Addresses, Number));
    if (Value *Changed = changedBy(B, *Read))
      B.CreateStore(B.CreateOr(B.CreateLoad(B.getInt1Ty(), Fresh), Changed), Fresh);
  }

  B.SetInsertPoint(SplitEdge(Turns.getLoopLatch(), Turns.getHeader())->getTerminator());
  B.SetCurrentDebugLocation(Wait.getDebugLoc());
  const auto Member = [&](Value *Object, std::size_t Offset) {
    return B.CreateLoad(B.getPtrTy(), B.CreateConstGEP1_64(B.getInt8Ty(), Object, Offset));
  };
  Value *Block = emitCall(B, "__cxo_context", B.getPtrTy());
  Value *Site = emitCall(B, "__cxo_site", B.getInt32Ty(),
                         {B.getInt32(static_cast<unsigned>(detail::site_kind::wait)),
                          ConstantPointerNull::get(B.getPtrTy())});
  Type *Word = B.getInt32Ty();
  B.CreateCall(
       FunctionType::get(B.getVoidTy(), {B.getPtrTy(), Word, Word, B.getPtrTy(), Word}, false),
       Member(Member(Block, offsetof(abi::CpuBlock, Calls)), offsetof(abi::CpuCalls, Spin)),
       {Block, Site, B.CreateZExt(B.CreateLoad(B.getInt1Ty(), Fresh), Word), Addresses,
        B.getInt32(Reads.size())})
      ->setDoesNotThrow();
  B.CreateStore(B.getFalse(), Fresh);
}

} // namespace

void reportSpins(Module &M, Unit &U) {
  DenseSet<const GlobalValue *> Spinning;
  for (Function &F : M) {
    const auto Waits = [](const Instruction &I) {
      return I.isAtomic() || I.isVolatile() || testsMbarrier(I);
    };
    if (isKeptForLater(F) || none_of(instructions(F), Waits))
      continue;
    DominatorTree Dominators(F);
    LoopInfo Loops(Dominators);
    SmallVector<std::pair<const Loop *, const Instruction *>> Found;
    for (Loop *Turns : Loops.getLoopsInPreorder()) {
      if (!Turns->isInnermost() || !findWait(*Turns))
        continue;
      simplifyLoop(Turns, &Dominators, &Loops, nullptr, nullptr, nullptr, false);
      if (const Instruction *Wait = findWait(*Turns);
          Wait && Turns->isInnermost() && Turns->isLoopSimplifyForm())
        Found.emplace_back(Turns, Wait);
    }
    for (const auto [Turns, Wait] : Found) {
      reportTurns(*Turns, *Wait);
      Spinning.insert(&F);
    }
  }
  if (Spinning.empty())
    return;
  ReferenceGraph Graph;
  for (Function *Entry : entryPoints(M))
    if (any_of(Graph.reachableInLaunch(*Entry),
               [&](const GlobalValue *G) { return Spinning.contains(G); }))
      U.flagsOf(*Entry) |= detail::waits;
}

} // namespace cxo
