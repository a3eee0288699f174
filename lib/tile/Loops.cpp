// `tileiras` overlaps the steps of a `for` with one another, and not those of a general loop. This
// finds the loops that count, and gives them one form.
//
//   for (i = 0; n(a) >= i; ++i)   =>   end = n(a) + 1; for (i = 0; i < end; ++i)
#include "ir/Rewrite.h"
#include "tile/Steps.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"

using namespace llvm;

namespace cxo::tile {
namespace {

/// A counted loop, but for its test, which holds `Counter Relation End` while the loop goes on.
struct Candidate {
  CountedLoop Found;
  CmpInst::Predicate Relation;
  BinaryOperator *Next;
};

std::optional<Candidate> candidateIn(const Loop &L) {
  BasicBlock *Header = L.getHeader();
  const auto *Branch = dyn_cast<BranchInst>(Header->getTerminator());
  if (!L.isLoopSimplifyForm() || L.getExitingBlock() != Header || !Branch ||
      any_of(*Header, [&](const Instruction &I) { return I.mayHaveSideEffects(); }))
    return std::nullopt;
  auto *Test = dyn_cast<ICmpInst>(Branch->getCondition());
  if (!Test || !Test->getOperand(0)->getType()->isIntegerTy())
    return std::nullopt;
  const bool Stays = L.contains(Branch->getSuccessor(0));
  for (const unsigned Side : {0, 1}) {
    auto *Counter = dyn_cast<PHINode>(Test->getOperand(Side));
    if (!Counter || Counter->getParent() != Header)
      continue;
    auto *Next = dyn_cast<BinaryOperator>(Counter->getIncomingValueForBlock(L.getLoopLatch()));
    if (!Next || Next->getOpcode() != Instruction::Add || !is_contained(Next->operands(), Counter))
      continue;
    CmpInst::Predicate Relation = Stays ? Test->getPredicate() : Test->getInversePredicate();
    if (Side == 1)
      Relation = CmpInst::getSwappedPredicate(Relation);
    Value *Step = Next->getOperand(Next->getOperand(0) == Counter);
    return Candidate{{.Counter = Counter,
                      .Test = Test,
                      .First = Counter->getIncomingValueForBlock(L.getLoopPreheader()),
                      .End = Test->getOperand(1 - Side),
                      .Step = Step,
                      .Signed = CmpInst::isSigned(Relation),
                      .Advances = isKnownPositive(Step, Header->getDataLayout()),
                      .Body = Branch->getSuccessor(!Stays),
                      .Exit = Branch->getSuccessor(Stays)},
                     Relation,
                     Next};
  }
  return std::nullopt;
}

void normalize(const Loop &L) {
  const std::optional<Candidate> Loop = candidateIn(L);
  if (!Loop || !hoistScalar(*Loop->Found.End, L) || !hoistScalar(*Loop->Found.Step, L))
    return;
  const CountedLoop &Found = Loop->Found;
  const auto *Step = dyn_cast<ConstantInt>(Found.Step);
  const bool Exact = Loop->Next->hasNoSignedWrap() && !(Step && Step->isNegative());
  CmpInst::Predicate Relation = Loop->Relation;
  Value *End = Found.End;
  if (Relation == CmpInst::ICMP_SLE && Exact) {
    End = IRBuilder<>(L.getLoopPreheader()->getTerminator())
              .CreateAdd(End, ConstantInt::get(End->getType(), 1));
    Relation = CmpInst::ICMP_SLT;
  } else if (Exact && ((Relation == CmpInst::ICMP_NE && Step && Step->isOne()) ||
                       (Relation == CmpInst::ICMP_ULT && Found.Test->hasSameSign()))) {
    Relation = CmpInst::ICMP_SLT;
  }
  // The test is the branch's own, so that its end can be changed.
  auto *Branch = cast<BranchInst>(L.getHeader()->getTerminator());
  Branch->setCondition(IRBuilder<>(Branch).CreateICmp(Relation, Found.Counter, End));
  if (Branch->getSuccessor(0) != Found.Body)
    Branch->swapSuccessors();
  if (Found.Test->use_empty())
    Found.Test->eraseFromParent();
}

} // namespace

void guardDivision(Instruction &Division) {
  if (!Division.isIntDivRem() || isSafeToSpeculativelyExecute(&Division))
    return;
  IRBuilder<> B(&Division);
  Value *Divisor = Division.getOperand(1), *Undefined = B.CreateIsNull(Divisor);
  if (Division.getOpcode() == Instruction::SDiv || Division.getOpcode() == Instruction::SRem) {
    Value *Least = B.getInt(APInt::getSignedMinValue(Divisor->getType()->getScalarSizeInBits()));
    Undefined = B.CreateOr(Undefined, B.CreateAnd(B.CreateICmpEQ(Division.getOperand(0), Least),
                                                  B.CreateIsNull(B.CreateNot(Divisor))));
  }
  Division.setOperand(1,
                      B.CreateSelect(Undefined, ConstantInt::get(Divisor->getType(), 1), Divisor));
}

bool hoistScalar(Value &V, const Loop &L) {
  auto *I = dyn_cast<Instruction>(&V);
  if (!I || !L.contains(I))
    return true;
  const bool Pure = isa<BinaryOperator, CastInst, CmpInst, SelectInst, FreezeInst>(I) ||
                    (isa<IntrinsicInst>(I) && !I->mayReadOrWriteMemory()) ||
                    calleeName(*I).starts_with(RegisterPrefix);
  if (!Pure || !all_of(I->operand_values(), [&](Value *Each) { return hoistScalar(*Each, L); }))
    return false;
  const bool AlwaysRuns = I->getParent() == L.getHeader();
  I->moveBefore(L.getLoopPreheader()->getTerminator()->getIterator());
  if (!AlwaysRuns)
    guardDivision(*I);
  return true;
}

void normalizeLoops(Function &F) {
  const DominatorTree Dominators(F);
  const LoopInfo Loops(Dominators);
  for (const Loop *L : Loops.getLoopsInPreorder())
    normalize(*L);
}

std::optional<CountedLoop> countedLoop(const Loop &L) {
  const std::optional<Candidate> Loop = candidateIn(L);
  if (!Loop || !L.isLoopInvariant(Loop->Found.End) || !L.isLoopInvariant(Loop->Found.Step) ||
      Loop->Found.Counter->getType()->getScalarSizeInBits() < 32)
    return std::nullopt;
  // The step must be positive if the loop is entered, and must not carry the counter around. A
  // signed counter that went down would overflow.
  const CountedLoop &Found = Loop->Found;
  const auto *Step = dyn_cast<ConstantInt>(Found.Step);
  const bool Ends = Found.Signed && Loop->Next->hasNoSignedWrap() && (Found.Advances || !Step);
  if (!(Ends || (Step && Step->isOne())) ||
      !is_contained({CmpInst::ICMP_SLT, CmpInst::ICMP_ULT}, Loop->Relation))
    return std::nullopt;
  return Found;
}

} // namespace cxo::tile
