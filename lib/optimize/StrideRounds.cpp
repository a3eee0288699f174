// In a grid-stride loop, neighbouring threads touch neighbouring memory. The CPU device runs one
// thread after another, and so would fetch a line of cache for each element. Where the loop is all
// that a thread does, and carries nothing but counters, this lets all threads take each step in
// turn.
//
//   for (x) for (i = base + x; i < n; i += s) f(i);
//     =>   for (r = 0; base + r * s < n; ++r) for (x) if (base + x + r * s < n) f(base + x + r *
//     s);
#include "ir/LlvmPasses.h"
#include "ir/Rewrite.h"
#include "ir/ThreadLoops.h"
#include "pipeline/Passes.h"

#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace cxo {
namespace {

/// A thread takes step r + 1 if it took step r and `Next + r * Stride < Bound`.
struct Stepping {
  const SCEV *Next, *Stride, *Bound;
  bool Signed;

  bool operator==(const Stepping &) const = default;
};

const SCEVAddRecExpr *counterOf(ThreadLoop &Row, Value *V, const Loop &Steps) {
  if (!Row.Evolution.isSCEVable(V->getType()))
    return nullptr;
  const auto *Counter = dyn_cast<SCEVAddRecExpr>(Row.Evolution.getSCEV(V));
  return Counter && Counter->getLoop() == &Steps &&
                 Row.isUniform(Counter->getStepRecurrence(Row.Evolution))
             ? Counter
             : nullptr;
}

/// What each step adds to `Phi`, or null. It goes by the next value, which LLVM knows more often.
const SCEV *strideOf(ThreadLoop &Row, PHINode &Phi, const Loop &Steps) {
  ScalarEvolution &Evolution = Row.Evolution;
  const SCEVAddRecExpr *Next =
      counterOf(Row, Phi.getIncomingValueForBlock(Steps.getLoopLatch()), Steps);
  if (!Next)
    return nullptr;
  const SCEV *Start = Evolution.getSCEV(Phi.getIncomingValueForBlock(Steps.getLoopPreheader()));
  const SCEV *Stride = Next->getStepRecurrence(Evolution);
  return Evolution.getAddExpr(Start, Stride) == Next->getStart() ? Stride : nullptr;
}

/// Whether the thread leaves `Steps` only by its latch, and then ends with no result.
bool endsThread(ThreadLoop &Row, const Loop &Steps) {
  SmallVector<Loop::Edge> Exits;
  Steps.getExitEdges(Exits);
  return Steps.isLoopExiting(Steps.getLoopLatch()) && all_of(Exits, [&](Loop::Edge Exit) {
           if (Exit.first != Steps.getLoopLatch())
             return isFault(*Exit.second);
           const BasicBlock *Next = Exit.second;
           while (Next && Next != Row.Threads->getLoopLatch() && Next->phis().empty() &&
                  Row.Loops.getLoopFor(Next) == Row.Threads)
             Next = Next->getSingleSuccessor();
           return Next == Row.Threads->getLoopLatch() && Next->phis().empty();
         });
}

std::optional<Stepping> steppingOf(ThreadLoop &Row, const Loop &Steps) {
  CmpPredicate Test;
  Value *Next = nullptr, *Bound = nullptr;
  BasicBlock *Then = nullptr, *Else = nullptr;
  if (!Steps.isLoopSimplifyForm() || !endsThread(Row, Steps) ||
      !match(Steps.getLoopLatch()->getTerminator(),
             m_Br(m_ICmp(Test, m_Value(Next), m_Value(Bound)), Then, Else)) ||
      !Next->getType()->isIntegerTy() ||
      !all_of(Steps.getHeader()->phis(), [&](PHINode &Phi) { return strideOf(Row, Phi, Steps); }))
    return std::nullopt;
  CmpInst::Predicate Continues = Test;
  if (Then != Steps.getHeader())
    Continues = CmpInst::getInversePredicate(Continues);
  if (ICmpInst::isGT(Continues)) {
    std::swap(Next, Bound);
    Continues = CmpInst::getSwappedPredicate(Continues);
  }
  const SCEVAddRecExpr *Counter = counterOf(Row, Next, Steps);
  if (!ICmpInst::isLT(Continues) || !Counter)
    return std::nullopt;
  const Stepping Found = {Counter->getStart(), Counter->getStepRecurrence(Row.Evolution),
                          Row.Evolution.getSCEV(Bound), CmpInst::isSigned(Continues)};
  // With a constant stride, it is a thread's own steps that are close together.
  if (isa<SCEVConstant>(Found.Stride) || !Row.isUniform(Found.Bound) ||
      !Row.Expander.isSafeToExpandAt(Found.Next, Steps.getLoopPreheader()->getTerminator()))
    return std::nullopt;
  return Found;
}

/// Whether what a thread does outside its loops can be done again in each round, and it has no
/// memory of its own that the other threads' turns would overwrite.
bool isRestartable(ThreadLoop &Row) {
  for (Instruction &I : instructions(Row.Threads->getHeader()->getParent())) {
    const bool Outside = Row.Loops.getLoopFor(I.getParent()) == Row.Threads;
    if (isa<AllocaInst>(I) || (Outside && !I.isDroppable() && !I.isDebugOrPseudoInst() &&
                               (I.mayReadOrWriteMemory() || I.mayHaveSideEffects())))
      return false;
  }
  return Row.Threads->getLoopLatch()->getTerminator()->getNumSuccessors() == 2;
}

/// A loop that is to take one step each time.
struct Cut {
  BasicBlock *Preheader, *Latch, *Exit;
  Value *Next;
  SmallVector<std::pair<PHINode *, Value *>> CounterStrides;
};

Cut prepareCut(ThreadLoop &Row, const Loop &Steps, const Stepping &How) {
  BasicBlock *Preheader = Steps.getLoopPreheader(), *Latch = Steps.getLoopLatch();
  Cut Result = {
      Preheader,
      Latch,
      Latch->getTerminator()->getSuccessor(*succ_begin(Latch) == Steps.getHeader()),
      Row.Expander.expandCodeFor(How.Next, How.Next->getType(), Preheader->getTerminator()),
      {}};
  for (PHINode &Phi : Steps.getHeader()->phis())
    Result.CounterStrides.emplace_back(&Phi, Row.expand(strideOf(Row, Phi, Steps)));
  return Result;
}

/// Makes the loop take step `Round` alone, in the threads whose `Next` is at most `Limit`.
void applyCut(const Cut &Steps, Value *Round, Value *Limit, bool Signed, Value *Busy) {
  BasicBlock *Header = Steps.Preheader->getSingleSuccessor();
  IRBuilder<> B(Steps.Preheader->getTerminator());
  for (const auto [Phi, Stride] : Steps.CounterStrides) {
    Value *Start = Phi->getIncomingValueForBlock(Steps.Preheader);
    Value *Distance = B.CreateMul(B.CreateZExtOrTrunc(Round, Stride->getType()), Stride);
    replaceAndErase(*Phi, Start->getType()->isPointerTy() ? B.CreatePtrAdd(Start, Distance)
                                                          : B.CreateAdd(Start, Distance));
  }
  Value *Runs = B.CreateICmp(Signed ? CmpInst::ICMP_SLE : CmpInst::ICMP_ULE,
                             B.CreateFreeze(Steps.Next), Limit);
  ReplaceInstWithInst(Steps.Preheader->getTerminator(),
                      BranchInst::Create(Header, Steps.Exit, Runs));
  ReplaceInstWithInst(Steps.Latch->getTerminator(), BranchInst::Create(Steps.Exit));
  B.SetInsertPoint(Steps.Latch->getTerminator());
  B.CreateStore(B.getTrue(), Busy);
}

void takeTurns(ThreadLoop &Row, const Stepping &How, const ThreadLoop::Span &Next) {
  IRBuilder<> &B = Row.Before;
  Type *Index = How.Next->getType();
  const unsigned Bits = Index->getIntegerBitWidth();
  const CmpInst::Predicate Less = How.Signed ? CmpInst::ICMP_SLT : CmpInst::ICMP_ULT;
  Value *Stride = Row.expand(How.Stride), *Bound = Row.expand(How.Bound);
  std::vector<Cut> Cuts;
  for (const Loop *Steps : *Row.Threads)
    Cuts.push_back(prepareCut(Row, *Steps, How));
  BasicBlock *Latch = Row.Threads->getLoopLatch();
  BasicBlock *After =
      Latch->getTerminator()->getSuccessor(*succ_begin(Latch) == Row.Threads->getHeader());

  // Then no index that is below the bound wraps around, and the first thread takes the most steps.
  Value *Rises = B.CreateICmp(Less, Bound, B.CreateAdd(Bound, Stride));
  Value *Positive = B.CreateICmpSGT(Stride, ConstantInt::get(Index, 0));
  Row.runOnlyIf(B.CreateAnd({Next.Ordered, Rises, Positive}));

  Value *Busy = createSlot(B, B.getInt1Ty(), Align(1));
  BasicBlock *Start = B.GetInsertBlock();
  BasicBlock *RoundStart = SplitBlock(Start, Start->getTerminator());
  BasicBlock *RoundEnd = BasicBlock::Create(B.getContext(), "", Start->getParent(), After);
  Latch->getTerminator()->replaceSuccessorWith(After, RoundEnd);
  After->replacePhiUsesWith(Latch, RoundEnd);

  B.SetInsertPoint(RoundStart->getTerminator());
  PHINode *Round = B.CreatePHI(B.getInt64Ty(), 2), *Limit = B.CreatePHI(Index, 2);
  B.CreateStore(B.getFalse(), Busy);
  for (const Cut &Steps : Cuts)
    applyCut(Steps, Round, Limit, How.Signed, Busy);

  B.SetInsertPoint(RoundEnd);
  Value *Distance = B.CreateMul(B.CreateZExtOrTrunc(Round, Index), Stride);
  Round->addIncoming(B.getInt64(0), Start);
  Round->addIncoming(B.CreateAdd(Round, B.getInt64(1)), RoundEnd);
  Limit->addIncoming(
      B.getInt(How.Signed ? APInt::getSignedMaxValue(Bits) : APInt::getMaxValue(Bits)), Start);
  Limit->addIncoming(B.CreateAdd(Bound, B.CreateNot(Distance)), RoundEnd);
  Value *FirstGoesOn = B.CreateICmp(Less, B.CreateAdd(Next.First, Distance), Bound);
  B.CreateCondBr(B.CreateAnd(B.CreateLoad(B.getInt1Ty(), Busy), FirstGoesOn), RoundStart, After);
}

} // namespace

void takeStridesInRounds(Module &M, Unit &U) {
  bool Changed = false;
  forEachThreadLoop(M, [&](ThreadLoop &Row) {
    if (Row.Threads->isInnermost() || !isRestartable(Row))
      return;
    // Unswitching leaves several copies of one loop.
    const std::optional<Stepping> How = steppingOf(Row, **Row.Threads->begin());
    if (!How || !all_of(*Row.Threads, [&](Loop *Steps) { return steppingOf(Row, *Steps) == How; }))
      return;
    if (const std::optional<ThreadLoop::Span> Next = Row.spanOf(How->Next, How->Signed)) {
      takeTurns(Row, *How, *Next);
      Changed = true;
    }
  });
  if (Changed)
    runLlvmPasses(M, U,
                  "function(sroa,instcombine<no-verify-fixpoint>,simplifycfg,"
                  "loop-mssa(licm,simple-loop-unswitch<nontrivial>),simplifycfg)");
}

} // namespace cxo
