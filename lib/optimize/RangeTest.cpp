// A check passes every time if the ranges of the values that it compares keep their order.
//
//   for (k = 0; k < n; ++k) a[k * n + c]   =>   k is (0, n - 1), so the index is (c, (n - 1) * n)
#include "optimize/RangeTest.h"

#include "ir/Checks.h"
#include "optimize/ValueRanges.h"

#include "llvm/Analysis/InstSimplifyFolder.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace cxo {
namespace {

/// A test that implies that `Condition` is always `Truth`, or null.
Value *always(ValueRanges &Values, Value *Condition, bool Truth) {
  IRBuilderBase &B = Values.B;
  if (Value *Known = Values.fixed(Condition))
    return Truth ? Known : B.CreateNot(Known);
  Value *X = nullptr, *Y = nullptr;
  if (Values.takeStep() && (Truth ? match(Condition, m_LogicalAnd(m_Value(X), m_Value(Y)))
                                  : match(Condition, m_LogicalOr(m_Value(X), m_Value(Y))))) {
    X = always(Values, X, Truth);
    Y = X ? always(Values, Y, Truth) : nullptr;
    return Y ? B.CreateAnd(X, Y) : nullptr;
  }
  const auto *Compare = dyn_cast<ICmpInst>(Condition);
  if (!Compare)
    return nullptr;
  Comparison Wanted{Truth ? Compare->getPredicate() : Compare->getInversePredicate(),
                    Compare->getOperand(0), Compare->getOperand(1)};
  if (ICmpInst::isGT(Wanted.Holds) || ICmpInst::isGE(Wanted.Holds))
    Wanted = Wanted.swapped();
  const Range Left = Values.rangeOf(Wanted.Left),
              Right = Left ? Values.rangeOf(Wanted.Right) : Left;
  if (!Right || Wanted.Holds == CmpInst::ICMP_EQ)
    return nullptr;
  // LLVM may have turned a check into a test for the one iteration that fails.
  if (Wanted.Holds == CmpInst::ICMP_NE) {
    const Range Gap = Values.sum(Left, Values.negated(Right));
    return B.CreateICmpUGT(B.CreateNeg(Gap.First), Gap.Span);
  }
  const bool Signed = CmpInst::isSigned(Wanted.Holds);
  return B.CreateICmp(Wanted.Holds, Values.ends(Left, Signed).Greatest,
                      Values.ends(Right, Signed).Least);
}

} // namespace

bool TestSite::isInLoop(const Instruction &I) const { return Ahead && Ahead->contains(&I); }

RangeTest buildRangeTest(TestSite &Site, const Check &Guarded) {
  IRBuilder<InstSimplifyFolder> B(Site.Before.getContext(),
                                  InstSimplifyFolder(Site.Before.getDataLayout()));
  B.SetInsertPoint(&Site.Before);
  SmallVector<Value *> Needs;
  ValueRanges Values({B, Needs}, Site, *Guarded.Branch->getParent());
  Value *Test = always(Values, Guarded.condition(), Guarded.Passes);
  if (!Test)
    return {nullptr, Values.Obstacle.empty() ? why::Irregular : Values.Obstacle};
  for (Value *Each : Needs)
    Test = B.CreateAnd(Test, Each);
  if (match(Test, m_Zero()))
    return {nullptr, "its index may be out of bounds"};
  // What only a skipped check would use may be poison.
  return {isa<ConstantInt>(Test) ? Test : B.CreateFreeze(Test), ""};
}

} // namespace cxo
