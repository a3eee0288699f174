#include "optimize/ThreadParts.h"

#include "ir/PointerFate.h"
#include "ir/Rewrite.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/CFG.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace cxo {
namespace {

/// More would not stay in the cache for a block's threads.
constexpr std::uint64_t MostLocalBytes = 512;
/// The instructions that it pays to run again, in place of a load.
constexpr unsigned MostRepeated = 16;

bool isInside(const ThreadLoop &Row, const Instruction &I) {
  return Row.Threads->contains(&I) || endsInFault(*I.getParent());
}

/// Lists the addresses that are computed from `Pointer` before the loop. False if more happens
/// there.
bool listOffsets(const ThreadLoop &Row, Instruction &Pointer,
                 SmallVectorImpl<Instruction *> &Found) {
  return all_of(Pointer.users(), [&](User *Each) {
    auto &I = *cast<Instruction>(Each);
    if (isInside(Row, I))
      return true;
    Found.push_back(&I);
    return isa<GetElementPtrInst>(I) && listOffsets(Row, I, Found);
  });
}

} // namespace

bool separateLocals(ThreadLoop &Row) {
  BasicBlock *Header = Row.Threads->getHeader();
  SmallVector<std::pair<AllocaInst *, SmallVector<Instruction *>>> Locals;
  const auto BytesOf = [](const AllocaInst &Local) {
    return alignTo(*Local.getAllocationSize(Local.getDataLayout()), Local.getAlign());
  };
  std::uint64_t Bytes = 0;
  for (Instruction &I : instructions(Header->getParent())) {
    auto *Local = dyn_cast<AllocaInst>(&I);
    if (!Local)
      continue;
    if (!Local->isStaticAlloca())
      return false;
    if (SmallVector<Instruction *> Offsets; listOffsets(Row, *Local, Offsets)) {
      Locals.emplace_back(Local, std::move(Offsets));
      Bytes += BytesOf(*Local);
      continue;
    }
    // The threads may share a copy of an argument.
    const auto IsOutside = [&](const Instruction &Use) {
      return Use.getFunction() == Header->getParent() && !isInside(Row, Use) &&
             !isa<GetElementPtrInst>(Use);
    };
    if (any_of(Local->users(), IsaPred<LifetimeIntrinsic>) ||
        !followPointer(*Local, IsOutside).onlyRead())
      return false;
  }
  if (Bytes > MostLocalBytes)
    return false;

  for (const auto &[Local, Offsets] : Locals) {
    for (User *Each : make_early_inc_range(Local->users()))
      if (auto *Marker = dyn_cast<LifetimeIntrinsic>(Each))
        Marker->eraseFromParent();
    IRBuilder<> B(Header, Header->getFirstInsertionPt());
    AllocaInst *All = createThreadArray(B, ArrayType::get(B.getInt8Ty(), BytesOf(*Local)));
    All->setAlignment(std::max(All->getAlign(), Local->getAlign()));
    Value *Own = ThreadParts::element(B, All, &*Header->phis().begin());
    for (Instruction *Offset : Offsets)
      Offset->moveBefore(B.GetInsertPoint());
    replaceAndErase(*Local, Own);
  }
  return true;
}

bool ThreadParts::canSplit(ThreadLoop &Row) {
  const Loop &Threads = *Row.Threads;
  SmallVector<Loop::Edge> Exits;
  Threads.getExitEdges(Exits);
  const auto IsIndex = [&](PHINode &Phi) {
    const auto *Steps = Phi.getType()->isIntegerTy(32) || Phi.getType()->isIntegerTy(64)
                            ? dyn_cast<SCEVAddRecExpr>(Row.Evolution.getSCEV(&Phi))
                            : nullptr;
    return Steps && Steps->getStart()->isZero() && Steps->getStepRecurrence(Row.Evolution)->isOne();
  };
  ReversePostOrderTraversal<Function *> Order(Threads.getHeader()->getParent());
  return !Threads.getHeader()->phis().empty() && all_of(Threads.getHeader()->phis(), IsIndex) &&
         all_of(Exits,
                [&](Loop::Edge Exit) {
                  return Exit.first == Threads.getLoopLatch() ? Exit.second->phis().empty()
                                                              : endsInFault(*Exit.second);
                }) &&
         Row.isUniform(Row.Evolution.getExitCount(&Threads, Threads.getLoopLatch())) &&
         !containsIrreducibleCFG<BasicBlock *>(Order, Row.Loops);
}

ThreadParts::ThreadParts(ThreadLoop &Row)
    : B(Row.Before.getContext()), Preheader(Row.Threads->getLoopPreheader()),
      Header(Row.Threads->getHeader()), Latch(Row.Threads->getLoopLatch()),
      After(blockAfter(*Row.Threads)), Index(&*Header->phis().begin()) {
  const SCEV *Last = Row.Evolution.getExitCount(Row.Threads, Latch);
  Count = Row.Expander.expandCodeFor(
      Row.Evolution.getAddExpr(Row.Evolution.getTruncateOrZeroExtend(Last, Index->getType()),
                               Row.Evolution.getOne(Index->getType())),
      Index->getType(), Preheader->getTerminator());
  First = BasicBlock::Create(B.getContext(), "", Header->getParent(), Header);
  B.SetInsertPoint(First);
}

Value *ThreadParts::element(IRBuilderBase &B, AllocaInst *Array, Value *Thread) {
  return B.CreateInBoundsGEP(Array->getAllocatedType()->getArrayElementType(), Array, Thread);
}

SetVector<BasicBlock *> ThreadParts::blocksOf(const Part &What) const {
  SetVector<BasicBlock *> Found(from_range, make_first_range(What.Starts));
  for (unsigned Next = 0; Next < Found.size(); ++Next)
    if (Found[Next] != Latch && !What.Stops.contains(Found[Next]))
      Found.insert_range(successors(Found[Next]));
  return Found;
}

bool ThreadParts::isPattern(const Value &V) const {
  return isa<Instruction>(V) && Pattern.contains(cast<Instruction>(V).getParent());
}

bool ThreadParts::isCheap(const Value &V, const Instruction *Given, unsigned &Budget) const {
  if (!isPattern(V) || &V == Given)
    return true;
  const auto &I = cast<Instruction>(V);
  if (isa<PHINode>(I))
    return I.getParent() == Header;
  if (Budget == 0 || I.isIntDivRem() || I.getType()->isFPOrFPVectorTy() ||
      !isa<BinaryOperator, CastInst, ICmpInst, SelectInst, GetElementPtrInst, MinMaxIntrinsic>(I))
    return false;
  --Budget;
  return all_of(I.operand_values(),
                [&](const Value *Each) { return isCheap(*Each, Given, Budget); });
}

/// What is not in a part dominates its start, so the thread has computed it in an earlier turn.
Value *ThreadParts::import(Value *V, Copy &Into, Instruction *Before) {
  if (!isPattern(*V))
    return V;
  auto &I = *cast<Instruction>(V);
  IRBuilder<> At(Before);
  if (isa<PHINode>(I) && I.getParent() == Header)
    return At.CreateZExtOrTrunc(Into.Thread, I.getType());
  if (unsigned Budget = MostRepeated; isCheap(I, Into.Unchanged, Budget)) {
    Instruction *Again = At.Insert(I.clone());
    for (Use &Operand : Again->operands())
      Operand = import(Operand, Into, Again);
    return Again;
  }
  AllocaInst *&Array = Kept[V];
  if (!Array)
    Wanted[V] = Array = createThreadArray(At, I.getType());
  return At.CreateLoad(I.getType(), element(At, Array, Into.Thread));
}

void ThreadParts::seal() {
  Pattern.insert_range(blocksOf({{{Header, nullptr}}, nullptr, {}, nullptr}));
}

void ThreadParts::emit(const Part &What, Value *Thread) {
  Function *F = Header->getParent();
  Copy &Into = Copies.emplace_back();
  Into.Thread = Thread;
  Into.Unchanged = What.Unchanged;
  const SetVector<BasicBlock *> Blocks = blocksOf(What);
  for (BasicBlock *Block : Blocks)
    Into.Map[Block] = CloneBasicBlock(Block, Into.Map, "", F);
  const auto CopyOf = [&](BasicBlock *Block) { return cast<BasicBlock>(Into.Map.lookup(Block)); };
  const auto GoesOn = [&](BasicBlock *Block) {
    return Blocks.contains(Block) && Block != Latch && !What.Stops.contains(Block);
  };
  if (Blocks.contains(Header))
    for (PHINode &Phi : Header->phis()) {
      auto *Unused = cast<Instruction>(Into.Map.lookup(&Phi));
      Into.Map.erase(&Phi);
      Unused->eraseFromParent();
    }

  BasicBlock *End = BasicBlock::Create(B.getContext(), "", F);
  for (BasicBlock *Block : Blocks)
    if (!GoesOn(Block)) {
      CopyOf(Block)->getTerminator()->eraseFromParent();
      BranchInst::Create(End, CopyOf(Block));
    }
  SmallVector<Instruction *> Copied;
  for (BasicBlock *Block : Blocks)
    append_range(Copied, make_pointer_range(*CopyOf(Block)));
  for (Instruction *I : Copied) {
    auto *Phi = dyn_cast<PHINode>(I);
    if (Phi) {
      Phi->removeIncomingValueIf(
          [&](unsigned Each) { return !GoesOn(Phi->getIncomingBlock(Each)); }, false);
      for (const unsigned Each : seq(Phi->getNumIncomingValues()))
        Phi->setIncomingBlock(Each, CopyOf(Phi->getIncomingBlock(Each)));
    }
    for (Use &Operand : I->operands()) {
      if (Value *Own = Into.Map.lookup(Operand))
        Operand = Own;
      else if (!Phi)
        Operand = import(Operand, Into, I);
      else
        // A block may be listed twice, and must then give one value.
        Phi->setIncomingValueForBlock(
            Phi->getIncomingBlock(Operand),
            import(Operand, Into, Phi->getIncomingBlock(Operand)->getTerminator()));
    }
  }

  if (What.Choice) {
    SwitchInst *Switch = B.CreateSwitch(What.Choice, End);
    for (const auto [Start, Key] : What.Starts)
      Switch->addCase(Key, CopyOf(Start));
  } else {
    B.CreateBr(CopyOf(What.Starts.front().first));
  }
  B.SetInsertPoint(End);
}

bool ThreadParts::canPredict(const Value &V, Instruction &Given) const {
  unsigned With = MostRepeated, Without = MostRepeated;
  return isCheap(V, &Given, With) && !isCheap(V, nullptr, Without);
}

Value *ThreadParts::predict(Value *V, Value *Thread, Instruction &Given, Value *Instead) {
  if (!isPattern(*V) || V == &Given)
    return V == &Given ? Instead : V;
  if (isa<PHINode>(V))
    return B.CreateZExtOrTrunc(Thread, V->getType());
  Instruction *Guess = cast<Instruction>(V)->clone();
  Guess->dropPoisonGeneratingAnnotations();
  for (Use &Operand : Guess->operands())
    Operand = predict(Operand, Thread, Given, Instead);
  return B.Insert(Guess);
}

void ThreadParts::finish() {
  B.CreateBr(After);
  for (const auto [V, Array] : Wanted)
    for (const Copy &Each : Copies)
      if (auto *Own = cast_or_null<Instruction>(Each.Map.lookup(V))) {
        B.SetInsertPoint(*Own->getInsertionPointAfterDef());
        B.CreateStore(Own, element(B, Array, Each.Thread));
      }
  Copies.clear();
  Header->removePredecessor(Preheader, true);
  Preheader->getTerminator()->replaceSuccessorWith(Header, First);
  EliminateUnreachableBlocks(*Header->getParent());
}

} // namespace cxo
