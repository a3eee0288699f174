// Bounds checks and tests such as `i < n` keep the CPU device's loop over threads from being
// vectorised, though in most blocks all threads pass them. This asks the first and the last thread
// beforehand, and if both pass, runs a loop without the tests.
//
//   for (x) if (base + x < n) f(x);
//   =>  if (base + last < n) for (x) f(x);
//       else                 for (x) if (base + x < n) f(x);
#include "ir/LlvmPasses.h"
#include "ir/ThreadLoops.h"
#include "pipeline/Passes.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/IR/ProfDataUtils.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace cxo {
namespace {

constexpr unsigned MostCopiedBlocks = 12;

/// Conditions, and the value that each is hoped to have.
using Hopes = MapVector<Value *, bool>;

void addHope(Hopes &All, Value *Condition, bool Hoped) {
  Value *A = nullptr, *B = nullptr;
  if (Hoped ? match(Condition, m_LogicalAnd(m_Value(A), m_Value(B)))
            : match(Condition, m_LogicalOr(m_Value(A), m_Value(B)))) {
    addHope(All, A, Hoped);
    addHope(All, B, Hoped);
  } else if (match(Condition, m_Freeze(m_Value(A))) && isa<ICmpInst>(A) &&
             cast<ICmpInst>(A)->getParent() == cast<FreezeInst>(Condition)->getParent()) {
    addHope(All, A, Hoped);
  } else if (!isa<Constant>(Condition)) {
    All.insert({Condition, Hoped});
  }
}

/// That no thread faults or takes an unlikely branch, and that none skips the body of an `if`.
Hopes findHopes(const Loop &Threads) {
  const auto IsUnwanted = [](BasicBlock *Next) {
    return endsInFault(*Next) || !Next->getSinglePredecessor();
  };
  Hopes All;
  for (BasicBlock *Block : Threads.blocks()) {
    Value *Condition = nullptr;
    BasicBlock *Then = nullptr, *Else = nullptr;
    if (Block == Threads.getLoopLatch() ||
        !match(Block->getTerminator(), m_Br(m_Value(Condition), Then, Else)))
      continue;
    if (endsInFault(*Then) != endsInFault(*Else))
      addHope(All, Condition, endsInFault(*Else));
    else if (std::uint64_t Yes = 0, No = 0;
             extractBranchWeights(*Block->getTerminator(), Yes, No) && Yes != No)
      addHope(All, Condition, Yes > No);
    else if (IsUnwanted(Then) != IsUnwanted(Else))
      addHope(All, Condition, IsUnwanted(Else));
  }
  return All;
}

/// A value that is true only if `Condition` is as hoped in every thread, or null.
Value *foretell(ThreadLoop &Row, Value *Condition, bool Hoped) {
  IRBuilder<> &B = Row.Before;
  if (Row.Threads->isLoopInvariant(Condition))
    return B.CreateICmpEQ(B.CreateFreeze(Condition), B.getInt1(Hoped));
  const auto *Test = dyn_cast<ICmpInst>(Condition);
  if (!Test || !Test->getOperand(0)->getType()->isIntegerTy())
    return nullptr;
  CmpInst::Predicate Holds = Hoped ? Test->getPredicate() : Test->getInversePredicate();
  const SCEV *Varying = Row.Evolution.getSCEV(Test->getOperand(0));
  const SCEV *Fixed = Row.Evolution.getSCEV(Test->getOperand(1));
  if (!Row.isUniform(Fixed)) {
    std::swap(Varying, Fixed);
    Holds = CmpInst::getSwappedPredicate(Holds);
  }
  if (Holds == CmpInst::ICMP_EQ || !Row.isUniform(Fixed))
    return nullptr;
  const std::optional<ThreadLoop::Span> Span = Row.spanOf(Varying, CmpInst::isSigned(Holds));
  if (!Span)
    return nullptr;
  Value *Bound = Row.expand(Fixed);
  if (Holds == CmpInst::ICMP_NE)
    return B.CreateAnd(Span->Ordered, B.CreateOr(B.CreateICmpULT(Bound, Span->First),
                                                 B.CreateICmpUGT(Bound, Span->Last)));
  const bool Below = ICmpInst::isLT(Holds) || ICmpInst::isLE(Holds);
  return B.CreateAnd(Span->Ordered, B.CreateICmp(Holds, Below ? Span->Last : Span->First, Bound));
}

void replaceIn(const Loop &Threads, Value &Condition, bool Known) {
  Condition.replaceUsesWithIf(
      ConstantInt::getBool(Condition.getContext(), Known),
      [&](Use &Reader) { return Threads.contains(cast<Instruction>(Reader.getUser())); });
}

/// Gives a small loop a copy for each side of a choice that is the same in all threads.
bool splitOnChoice(ThreadLoop &Row) {
  if (!Row.Threads->isInnermost() || Row.Threads->getNumBlocks() > MostCopiedBlocks)
    return false;
  for (BasicBlock *Block : Row.Threads->blocks()) {
    Value *Condition = nullptr;
    BasicBlock *Then = nullptr, *Else = nullptr;
    if (!match(Block->getTerminator(), m_Br(m_Value(Condition), Then, Else)) ||
        isa<Constant>(Condition) || !Row.Threads->isLoopInvariant(Condition) ||
        !Row.Threads->contains(Then) || !Row.Threads->contains(Else))
      continue;
    const Loop &Other = Row.runOnlyIf(Row.Before.CreateFreeze(Condition));
    markThreadLoop(*Other.getLoopLatch());
    replaceIn(*Row.Threads, *Condition, true);
    replaceIn(Other, *Condition, false);
    return true;
  }
  return false;
}

} // namespace

void hoistThreadGuards(Module &M, Unit &U) {
  bool Split = false;
  forEachThreadLoop(M, [&](ThreadLoop &Row) { Split |= splitOnChoice(Row); });
  if (Split)
    runLlvmPasses(M, U, "function(simplifycfg)");
  forEachThreadLoop(M, [](ThreadLoop &Row) {
    // Others cannot be vectorised anyway.
    if (!Row.Threads->isInnermost())
      return;
    Hopes Foretold;
    Value *All = nullptr;
    for (const auto [Condition, Hoped] : findHopes(*Row.Threads))
      if (Value *Holds = foretell(Row, Condition, Hoped)) {
        All = All ? Row.Before.CreateAnd(All, Holds) : Holds;
        Foretold.insert({Condition, Hoped});
      }
    if (!All)
      return;
    Row.runOnlyIf(All);
    for (const auto [Condition, Hoped] : Foretold)
      replaceIn(*Row.Threads, *Condition, Hoped);
  });
}

} // namespace cxo
