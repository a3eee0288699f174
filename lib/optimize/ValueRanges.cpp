#include "optimize/ValueRanges.h"

#include "ir/Rewrite.h"
#include "optimize/CounterRanges.h"

#include "llvm/IR/Dominators.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace cxo {
namespace {

/// A sum, taken apart.
struct Terms {
  explicit Terms(Value &Sum) : Number(Sum.getType()->getIntegerBitWidth(), 0) { add(&Sum, 4); }

  /// Returns whether all of `Part` was among these.
  bool remove(const Terms &Part) {
    Number -= Part.Number;
    return all_of(Part.Values, [&](Value *V) {
      auto *Found = find(Values, V);
      return Found != Values.end() && Values.erase(Found);
    });
  }

  SmallVector<Value *> Values;
  APInt Number;

private:
  void add(Value *V, unsigned Depth) {
    Value *X = nullptr, *Y = nullptr;
    if (const auto *Known = dyn_cast<ConstantInt>(V)) {
      Number += Known->getValue();
    } else if (Depth > 0 && match(V, m_AddLike(m_Value(X), m_Value(Y)))) {
      add(X, Depth - 1);
      add(Y, Depth - 1);
    } else {
      Values.push_back(V);
    }
  }
};

} // namespace

ValueRanges::ValueRanges(RangeArithmetic Math, TestSite &Site, BasicBlock &Checking)
    : RangeArithmetic(Math), Site(Site), Conditions(Site.Tree), Fixed(Site, B) {
  Conditions.collectAbove(&Checking, Site.Tree.getRoot(), Guards);
}

template <class Evaluate> auto ValueRanges::inArm(SelectInst &Choice, bool Truth, Evaluate Run) {
  const std::size_t Before = Guards.size();
  collectComparisons(Choice.getCondition(), Truth, Guards);
  DenseMap<Value *, Range> Outer;
  Outer.swap(Ranges);
  auto Result = Run(Truth ? Choice.getTrueValue() : Choice.getFalseValue());
  Ranges = std::move(Outer);
  Guards.truncate(Before);
  return Result;
}

bool ValueRanges::isGuardedAtLeast(const Value *X, const Value *Y) const {
  return any_of(Guards, [&](const Comparison &Guard) {
    return Guard.Left == X && Guard.Right == Y &&
           (Guard.Holds == CmpInst::ICMP_UGE || Guard.Holds == CmpInst::ICMP_UGT);
  });
}

Range ValueRanges::giveUp(StringRef Why) {
  if (Obstacle.empty())
    Obstacle = Why;
  return {};
}

Value *ValueRanges::limit(Value *V, bool Signed, bool Upper) {
  if (Value *Known = fixed(V))
    return Known;
  Value *Trivial = Signed || Upper ? nullptr : number(V, 0);
  if (!takeStep())
    return Trivial;
  // Finding a range may add guards for a while, which moves them all.
  for (const std::size_t Index : seq(Guards.size())) {
    const Comparison Guard = Guards[Index];
    if (Guard.Left != V || ICmpInst::isEquality(Guard.Holds) ||
        CmpInst::isSigned(Guard.Holds) != Signed ||
        (ICmpInst::isLT(Guard.Holds) || ICmpInst::isLE(Guard.Holds)) != Upper)
      continue;
    Value *Other = fixed(Guard.Right);
    if (!Other && Upper && shrinks(Guard.Right, Site.Loops))
      if (const Range R = rangeOf(Guard.Right))
        Other = ends(R, Signed).Greatest;
    // If this wraps, the guard never holds.
    if (Other)
      return CmpInst::isStrictPredicate(Guard.Holds) ? B.CreateAdd(Other, number(V, Upper ? -1 : 1))
                                                     : Other;
  }
  if (isa<ZExtInst>(V) && !Signed && !Upper)
    return B.CreateZExt(limit(cast<Instruction>(V)->getOperand(0), false, false), V->getType());
  if (auto *Clamp = dyn_cast<MinMaxIntrinsic>(V); Clamp && Clamp->isSigned() == Signed) {
    Value *X = limit(Clamp->getLHS(), Signed, Upper), *Y = limit(Clamp->getRHS(), Signed, Upper);
    if (X && Y)
      return extreme(X, Y, Signed, Clamp->isMax());
    if (Clamp->isMin() == Upper && (X || Y))
      return X ? X : Y;
  }
  if (auto *Choice = dyn_cast<SelectInst>(V)) {
    const auto Limit = [&](Value *Arm) { return limit(Arm, Signed, Upper); };
    if (Value *X = inArm(*Choice, true, Limit))
      if (Value *Y = inArm(*Choice, false, Limit))
        return extreme(settled(X), settled(Y), Signed, Upper);
  }
  return Trivial;
}

Range ValueRanges::rangeOf(Value *V) {
  if (!V->getType()->isIntegerTy())
    return giveUp(why::Irregular);
  if (Value *Known = fixed(V))
    return point(Known);
  // A value that depends on itself finds the empty entry.
  if (const auto [Known, IsNew] = Ranges.try_emplace(V); !IsNew)
    return Known->second;
  const Range Result = takeStep() ? withLowBits(V, guardedRange(V)) : giveUp(why::Irregular);
  return Ranges[V] = Result;
}

Range ValueRanges::withLowBits(Value *V, Range R) {
  for (const Comparison &Guard : Guards) {
    Value *Mask = nullptr;
    if (!R || Guard.Holds != CmpInst::ICMP_EQ || !isa<ConstantInt>(Guard.Right) ||
        !match(Guard.Left, m_And(m_Specific(V), m_CombineAnd(m_LowBitMask(), m_Value(Mask)))))
      continue;
    Value *Excess = B.CreateAnd(B.CreateSub(B.CreateAdd(R.First, R.Span), Guard.Right), Mask);
    R.Span = B.CreateBinaryIntrinsic(Intrinsic::usub_sat, R.Span, Excess);
  }
  return R;
}

Range ValueRanges::guardedRange(Value *V) {
  if (Value *Upper = limit(V, false, true))
    return between(limit(V, false, false), Upper);
  Value *Lower = limit(V, true, false), *Upper = limit(V, true, true);
  if (Lower && Upper)
    return between(Lower, Upper);
  Range R = computedRange(V);
  if (!R)
    return {};
  if (Upper) {
    Value *Greatest = extreme(ends(R, true).Greatest, Upper, true, false);
    R = between(extreme(R.First, Greatest, true, false), Greatest);
  } else if (Lower) {
    Value *Least = extreme(R.First, Lower, true, true);
    R = between(Least, extreme(ends(R, true).Greatest, Least, true, true));
  }
  Lower = limit(V, false, false);
  if (match(Lower, m_Zero()))
    return R;
  // This is often `x != 0`, which says nothing of a range that crosses zero.
  Value *Greatest = B.CreateAdd(R.First, R.Span);
  Value *Least = extreme(extreme(R.First, Lower, false, true), Greatest, false, false);
  return between(B.CreateSelect(atMost(R.First, Greatest, false), Least, R.First), Greatest);
}

Range ValueRanges::regrouped(Value &Whole) {
  const Terms All(Whole);
  for (const Comparison &Guard : to_vector(Guards)) {
    if (!match(Guard.Left, m_AddLike(m_Value(), m_Value())) || Guard.Left == &Whole ||
        Guard.Left->getType() != Whole.getType() || ICmpInst::isEquality(Guard.Holds) ||
        !Ranges.lookup_or(Guard.Left, point(&Whole)) || !fixed(Guard.Right))
      continue;
    Terms Rest = All;
    const Terms Part(*Guard.Left);
    if (!Rest.remove(Part) || (Part.Values.size() < 2 && !Rest.Number.isZero()))
      continue;
    Rest.Values.append({Guard.Left, ConstantInt::get(Whole.getType(), Rest.Number)});
    Range Total = point(number(&Whole, 0));
    for (Value *Term : Rest.Values) {
      const Range R = rangeOf(Term);
      if (!R)
        return {};
      Total = sum(Total, R);
    }
    return Total;
  }
  return {};
}

Range ValueRanges::computedRange(Value *V) {
  auto *I = dyn_cast<Instruction>(V);
  if (auto *Phi = dyn_cast<PHINode>(V))
    return Phi->getNumIncomingValues() == 1 ? rangeOf(Phi->getIncomingValue(0))
                                            : counterRange(*this, *Phi);
  if (auto *Operator = dyn_cast<BinaryOperator>(V))
    return rangeOfOperator(*Operator);
  if (isa<ZExtInst, SExtInst, TruncInst>(V))
    return converted(rangeOf(I->getOperand(0)), I->getType(), isa<SExtInst>(V));
  if (auto *Choice = dyn_cast<SelectInst>(V))
    return rangeOfChoice(*Choice);
  if (auto *Clamp = dyn_cast<MinMaxIntrinsic>(V)) {
    const Range X = rangeOf(Clamp->getLHS()), Y = rangeOf(Clamp->getRHS());
    if (!X || !Y)
      return {};
    const bool Signed = Clamp->isSigned();
    return between(
        extreme(X.First, Y.First, Signed, Clamp->isMax()),
        extreme(ends(X, Signed).Greatest, ends(Y, Signed).Greatest, Signed, Clamp->isMax()));
  }
  if (match(V, m_Intrinsic<Intrinsic::usub_sat>())) {
    const Range X = rangeOf(I->getOperand(0)), Y = rangeOf(I->getOperand(1));
    if (!X || !Y)
      return {};
    return between(B.CreateBinaryIntrinsic(Intrinsic::usub_sat, X.First, ends(Y, false).Greatest),
                   B.CreateBinaryIntrinsic(Intrinsic::usub_sat, ends(X, false).Greatest, Y.First));
  }
  if (!I)
    return giveUp(why::PerThread);
  if (calleeName(*I) == "llvm.nvvm.read.ptx.sreg.laneid")
    return {number(V, 0), number(V, 31)};
  if (const std::optional<Coordinate> Place = coordinateOf(*I))
    return {number(V, 0),
            B.CreateSub(Fixed.extent(*Place, !calleeName(*I).starts_with("llvm.")), number(V, 1))};
  if (!Site.isInLoop(*I))
    return giveUp(why::PerThread);
  return giveUp(I->mayReadFromMemory() || isa<CallBase>(I) ? why::FromData : why::Irregular);
}

Range ValueRanges::rangeOfChoice(SelectInst &Choice) {
  const auto Arm = [&](Value *V) {
    const Range R = rangeOf(V);
    return R ? Range{settled(R.First), settled(R.Span)} : R;
  };
  const std::size_t Before = Needs.size();
  const Range X = inArm(Choice, true, Arm), Y = inArm(Choice, false, Arm);
  for (Value *&Each : drop_begin(Needs, Before))
    Each = settled(Each);
  if (!X || !Y)
    return {};
  return between(extreme(X.First, Y.First, true, false),
                 extreme(ends(X, true).Greatest, ends(Y, true).Greatest, true, true));
}

Range ValueRanges::rangeOfOperator(BinaryOperator &I) {
  Value *Left = I.getOperand(0), *Right = I.getOperand(1);
  const Instruction::BinaryOps Op = I.getOpcode();
  if (Op == Instruction::And && (fixed(Right) || fixed(Left)))
    return masked(Left, Right);
  if (Op == Instruction::URem && fixed(Right))
    return {number(&I, 0), B.CreateSub(fixed(Right), number(&I, 1))};
  if (Op == Instruction::Add)
    for (const auto [Carried, Offset] : {std::pair(Left, Right), std::pair(Right, Left)})
      if (const Range R = belowBound(*this, *Carried, Offset))
        return R;
  if (match(&I, m_AddLike(m_Value(), m_Value())))
    if (const Range R = regrouped(I))
      return R;
  const Range X = rangeOf(Left), Y = X ? rangeOf(Right) : X;
  if (X && !Y && Op == Instruction::Sub && isGuardedAtLeast(Left, Right))
    return {number(&I, 0), ends(X, false).Greatest};
  if (!Y)
    return {};
  if (match(&I, m_AddLike(m_Value(), m_Value())))
    return sum(X, Y);
  if (Op == Instruction::Sub)
    return sum(X, negated(Y));
  if (Op == Instruction::Mul)
    return product(X, Y);
  if (match(&I, m_Not(m_Value())))
    return flipped(match(Right, m_AllOnes()) ? X : Y);
  if (Op == Instruction::SRem && Y.isPoint()) {
    Needs.push_back(B.CreateIsNotNeg(ends(X, true).Least));
    Needs.push_back(B.CreateIsNotNeg(Y.First));
    return {number(&I, 0), B.CreateSub(Y.First, number(&I, 1))};
  }
  if (Op == Instruction::Shl && Y.isPoint())
    return product(X, point(B.CreateShl(number(&I, 1), Y.First)));
  const bool Signed = Op == Instruction::AShr || Op == Instruction::SDiv;
  if (!Y.isPoint() || !(Signed || Op == Instruction::LShr || Op == Instruction::UDiv))
    return giveUp(why::Irregular);
  // These keep the order. The loop may never divide, so the test must not do so by zero.
  Value *By = Y.First;
  if (I.isIntDivRem()) {
    By = extreme(settled(By), number(By, 1), Signed, true);
    Needs.push_back(B.CreateICmpEQ(By, Y.First));
  }
  return between(B.CreateBinOp(Op, X.First, By), B.CreateBinOp(Op, ends(X, Signed).Greatest, By));
}

Range ValueRanges::masked(Value *Masked, Value *Mask) {
  if (!fixed(Mask))
    std::swap(Masked, Mask);
  Mask = fixed(Mask);
  // A mask of few bits is a remainder. Any other is likely to be far above its result.
  const APInt *Bits = nullptr;
  if (!match(Mask, m_APInt(Bits)) || Bits->getActiveBits() <= 16)
    return {number(Mask, 0), Mask};
  const Range R = rangeOf(Masked);
  if (!R)
    return {};
  return {number(Mask, 0), extreme(ends(R, false).Greatest, Mask, false, false)};
}

} // namespace cxo
