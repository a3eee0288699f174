#include "ir/ThreadLoops.h"

#include "ir/Rewrite.h"

#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/LoopSimplify.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;

namespace cxo {
namespace {

constexpr StringLiteral Mark = "cxo.threads";

/// So that 1024 steps cannot go all the way round a 32-bit number.
constexpr std::uint64_t LargestStep = 1U << 20;

bool isMarked(const BasicBlock &Latch) {
  MDNode *Options = Latch.getTerminator()->getMetadata(LLVMContext::MD_loop);
  return Options && findOptionMDForLoopID(Options, Mark);
}

BasicBlock *newBlock(IRBuilderBase &B) {
  return BasicBlock::Create(B.getContext(), "", B.GetInsertBlock()->getParent());
}

} // namespace

void markThreadLoop(BasicBlock &Latch) {
  LLVMContext &C = Latch.getContext();
  Latch.getTerminator()->setMetadata(
      LLVMContext::MD_loop,
      makePostTransformationMetadata(C, nullptr, {}, {MDNode::get(C, MDString::get(C, Mark))}));
}

bool endsInFault(const BasicBlock &Block) {
  // Checks may share a fault, through blocks that only gather its operands.
  const BasicBlock *Last = &Block;
  for (unsigned Hops = 0; Hops < 4 && Last->getSingleSuccessor(); ++Hops)
    Last = Last->getSingleSuccessor();
  return isa<UnreachableInst>(Last->getTerminator());
}

AllocaInst *createThreadArray(IRBuilderBase &B, Type *Element) {
  // With a little more than 1024, arrays do not compete for the same sets of the cache.
  return createSlot(
      B, ArrayType::get(Element, 1024 + 64),
      std::max(Align(16), B.GetInsertBlock()->getDataLayout().getPrefTypeAlign(Element)));
}

void emitIf(IRBuilderBase &B, Value *Condition, function_ref<void()> Body) {
  BasicBlock *Then = newBlock(B), *After = newBlock(B);
  B.CreateCondBr(Condition, Then, After);
  B.SetInsertPoint(Then);
  Body();
  B.CreateBr(After);
  B.SetInsertPoint(After);
}

void emitWhile(IRBuilderBase &B, function_ref<Value *()> Condition, function_ref<void()> Body) {
  BasicBlock *Test = newBlock(B), *Turn = newBlock(B), *After = newBlock(B);
  B.CreateBr(Test);
  B.SetInsertPoint(Test);
  Value *GoesOn = Condition();
  B.CreateCondBr(GoesOn, Turn, After);
  B.SetInsertPoint(Turn);
  Body();
  B.CreateBr(Test);
  B.SetInsertPoint(After);
}

BasicBlock &emitCounted(IRBuilderBase &B, Value *Count, function_ref<void(Value *)> Body) {
  BasicBlock *Before = B.GetInsertBlock(), *Header = newBlock(B);
  B.CreateBr(Header);
  B.SetInsertPoint(Header);
  PHINode *Index = B.CreatePHI(Count->getType(), 2);
  Body(Index);
  BasicBlock *Latch = B.GetInsertBlock(), *After = newBlock(B);
  Value *Next = B.CreateAdd(Index, ConstantInt::get(Count->getType(), 1), "", true, true);
  Index->addIncoming(ConstantInt::get(Count->getType(), 0), Before);
  Index->addIncoming(Next, Latch);
  B.CreateCondBr(B.CreateICmpEQ(Next, Count), After, Header);
  B.SetInsertPoint(After);
  return *Latch;
}

ThreadLoop::ThreadLoop(BasicBlock &Latch)
    : LoopAnalyses(*Latch.getParent()), Expander(Evolution, "threads"), Before(Latch.getContext()) {
  Loop *Marked = Loops.getLoopFor(&Latch);
  if (!Marked || Marked->getLoopLatch() != &Latch)
    return;
  simplifyLoop(Marked, &Dominators, &Loops, &Evolution, &Assumptions, nullptr, false);
  formLCSSARecursively(*Marked, Dominators, &Loops, &Evolution);
  if (!Marked->isLoopSimplifyForm() || !Marked->isSafeToClone() ||
      isa<SCEVCouldNotCompute>(Evolution.getExitCount(Marked, Marked->getLoopLatch())))
    return;
  Threads = Marked;
  Before.SetInsertPoint(Marked->getLoopPreheader()->getTerminator());
}

bool ThreadLoop::isUniform(const SCEV *S) {
  return Evolution.isLoopInvariant(S, Threads) &&
         Expander.isSafeToExpandAt(S, &*Before.GetInsertPoint());
}

Value *ThreadLoop::expand(const SCEV *S) {
  // The kernel itself may compute it only under some condition.
  return Before.CreateFreeze(Expander.expandCodeFor(S, S->getType(), Before.GetInsertPoint()));
}

std::optional<ThreadLoop::Span> ThreadLoop::spanOf(const SCEV *S, bool Signed) {
  std::optional<Span> Found;
  if (isa<SCEVZeroExtendExpr, SCEVSignExtendExpr>(S)) {
    const bool Extends = isa<SCEVSignExtendExpr>(S);
    if (!(Found = spanOf(cast<SCEVCastExpr>(S)->getOperand(), Extends)))
      return std::nullopt;
    Found->First = Before.CreateIntCast(Found->First, S->getType(), Extends);
    Found->Last = Before.CreateIntCast(Found->Last, S->getType(), Extends);
  } else if (const auto *Sum = dyn_cast<SCEVAddExpr>(S); Sum && S->getType()->isIntegerTy()) {
    const auto *Varying =
        find_if(Sum->operands(), [&](const SCEV *Term) { return !isUniform(Term); });
    if (Varying == Sum->operands().end())
      return std::nullopt;
    const SCEV *Rest = Evolution.getMinusSCEV(S, *Varying);
    if (!isUniform(Rest) || !(Found = spanOf(*Varying, Signed)))
      return std::nullopt;
    Value *Offset = expand(Rest);
    Found->First = Before.CreateAdd(Found->First, Offset);
    Found->Last = Before.CreateAdd(Found->Last, Offset);
  } else {
    const auto *Affine = dyn_cast<SCEVAddRecExpr>(S);
    if (!Affine || Affine->getLoop() != Threads || !S->getType()->isIntegerTy() ||
        S->getType()->getIntegerBitWidth() < 32)
      return std::nullopt;
    const auto *Step = dyn_cast<SCEVConstant>(Affine->getStepRecurrence(Evolution));
    const SCEV *Steps = Evolution.getExitCount(Threads, Threads->getLoopLatch());
    if (!Step || Step->getAPInt().ugt(LargestStep) || !isUniform(Affine->getStart()) ||
        !isUniform(Steps))
      return std::nullopt;
    Value *First = expand(Affine->getStart());
    Value *Growth =
        Before.CreateMul(Before.CreateZExtOrTrunc(expand(Steps), S->getType()), Step->getValue());
    Found = {First, Before.CreateAdd(First, Growth), Before.getTrue()};
  }
  Value *Unwrapped =
      Before.CreateICmp(Signed ? CmpInst::ICMP_SLE : CmpInst::ICMP_ULE, Found->First, Found->Last);
  Found->Ordered = Before.CreateAnd(Unwrapped, Found->Ordered);
  return Found;
}

Loop &ThreadLoop::runOnlyIf(Value *Condition) {
  BasicBlock *Choice = Threads->getLoopPreheader();
  BasicBlock *Start = SplitBlock(Choice, Choice->getTerminator(), &Dominators, &Loops);
  const LoopCopy Plain = copyLoop(*Threads, *Choice, ".plain", Loops, Dominators);
  Plain.Body->getLoopLatch()->getTerminator()->setMetadata(LLVMContext::MD_loop, nullptr);
  ReplaceInstWithInst(Choice->getTerminator(),
                      BranchInst::Create(Start, Plain.Preheader, Condition));
  Before.SetInsertPoint(Start->getTerminator());
  return *Plain.Body;
}

void forEachThreadLoop(Module &M, function_ref<void(ThreadLoop &)> Visit) {
  SmallVector<WeakVH> Latches;
  for (Function &F : M)
    for (BasicBlock &Block : make_filter_range(F, isMarked))
      Latches.emplace_back(&Block);
  for (Value *Latch : Latches)
    if (Latch)
      if (ThreadLoop Found(*cast<BasicBlock>(Latch)); Found.Threads)
        Visit(Found);
}

} // namespace cxo
