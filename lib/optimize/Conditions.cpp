#include "optimize/Conditions.h"

#include "ir/Checks.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace cxo {
namespace {

constexpr unsigned MostSteps = 600, MostDominators = 256;

} // namespace

void collectComparisons(Value *Condition, bool Truth, SmallVectorImpl<Comparison> &Found,
                        unsigned Depth) {
  Value *A = nullptr, *B = nullptr;
  if (Depth < 8 && (Truth ? match(Condition, m_LogicalAnd(m_Value(A), m_Value(B)))
                          : match(Condition, m_LogicalOr(m_Value(A), m_Value(B))))) {
    collectComparisons(A, Truth, Found, Depth + 1);
    collectComparisons(B, Truth, Found, Depth + 1);
    return;
  }
  const auto *Compare = dyn_cast<ICmpInst>(Condition);
  if (!Compare || !Compare->getOperand(0)->getType()->isIntegerTy())
    return;
  Comparison Known{Truth ? Compare->getPredicate() : Compare->getInversePredicate(),
                   Compare->getOperand(0), Compare->getOperand(1)};
  if (Known.Holds == CmpInst::ICMP_NE && match(Known.Right, m_Zero()))
    Known.Holds = CmpInst::ICMP_UGT;
  Found.append({Known, Known.swapped()});
  // LLVM writes `a >= 0 && b >= 0` as `(a | b) >= 0`.
  const bool NotNegative = (Known.Holds == CmpInst::ICMP_SGT && match(Known.Right, m_AllOnes())) ||
                           (Known.Holds == CmpInst::ICMP_SGE && match(Known.Right, m_Zero()));
  if (NotNegative && match(Known.Left, m_Or(m_Value(A), m_Value(B))))
    Found.append({{Known.Holds, A, Known.Right}, {Known.Holds, B, Known.Right}});
}

void ConditionFinder::collectOnEdge(BasicBlock &From, BasicBlock *To,
                                    SmallVectorImpl<Comparison> &Found) {
  const auto *Branch = dyn_cast<BranchInst>(From.getTerminator());
  if (!Branch || !Branch->isConditional() || Branch->getSuccessor(0) == Branch->getSuccessor(1) ||
      checkAt(From))
    return;
  const bool Truth = Branch->getSuccessor(0) == To;
  collectComparisons(Branch->getCondition(), Truth, Found);

  // Where `a` has been branched on already, `a && b` may have become a phi of `b` and false.
  auto *Phi = dyn_cast<PHINode>(Branch->getCondition());
  if (!Phi || Phi->getNumIncomingValues() != 2 || ++Steps > MostSteps)
    return;
  for (const unsigned Way : {0, 1})
    if (Phi->getIncomingValue(1 - Way) == ConstantInt::getBool(From.getContext(), !Truth) &&
        !Tree.dominates(Phi->getParent(), Phi->getIncomingBlock(Way))) {
      collectComparisons(Phi->getIncomingValue(Way), Truth, Found);
      collectAbove(Phi->getIncomingBlock(Way),
                   Tree.getNode(Phi->getParent())->getIDom()->getBlock(), Found);
    }
}

void ConditionFinder::collectAbove(BasicBlock *Block, const BasicBlock *Top,
                                   SmallVectorImpl<Comparison> &Found) {
  for (unsigned Climbed = 0; Block != Top && Climbed < MostDominators; ++Climbed) {
    if (BasicBlock *Only = Block->getSinglePredecessor())
      collectOnEdge(*Only, Block, Found);
    Block = Tree.getNode(Block)->getIDom()->getBlock();
  }
}

SmallVector<Comparison> ConditionFinder::conditionsToRepeat(const Loop &Around) {
  SmallVector<Comparison> Found;
  collectOnEdge(*Around.getLoopLatch(), Around.getHeader(), Found);
  collectAbove(Around.getLoopLatch(), Around.getHeader(), Found);
  return Found;
}

} // namespace cxo
