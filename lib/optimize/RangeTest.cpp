// Bounds each value in a check's condition by a range, from what it is computed of, the conditions
// around it and the loops that count it.
//
//   for (k = 0; k < n; ++k) a[k * n + c]   =>   k is (0, n - 1), so the index is (c, (n - 1) * n)
#include "optimize/RangeTest.h"

#include "ir/Checks.h"
#include "ir/Rewrite.h"
#include "optimize/Conditions.h"
#include "optimize/FixedValues.h"
#include "optimize/RangeArithmetic.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace cxo {
namespace {

/// Bounds the work for one check.
constexpr unsigned MostSteps = 600;

constexpr StringRef FromData = "its index depends on what the loop loads or calls";
constexpr StringRef Irregular = "its index changes in a way that cannot be bounded";
constexpr StringRef OpenEnded = "the loop's last iteration is not known when it starts";
constexpr StringRef PerThread =
    "threads wait for one another in the loop, and the index cannot be bounded for a whole block";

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

class TestBuilder : RangeArithmetic {
public:
  explicit TestBuilder(TestSite &Site)
      : RangeArithmetic(Site.Before), Site(Site), Conditions(Site.Tree), Fixed(Site, B) {}

  RangeTest run(const Check &Guarded) {
    Conditions.collectAbove(Guarded.Branch->getParent(), Site.Tree.getRoot(), Guards);
    Value *Test = always(Guarded.condition(), Guarded.Passes);
    if (!Test)
      return {nullptr, Obstacle.empty() ? Irregular : Obstacle};
    for (Value *Each : Needs)
      Test = B.CreateAnd(Test, Each);
    if (match(Test, m_Zero()))
      return {nullptr, "its index may be out of bounds"};
    // What only a skipped check would use may be poison.
    return {isa<ConstantInt>(Test) ? Test : B.CreateFreeze(Test), ""};
  }

private:
  //===--- What is known ---===//

  Value *fixed(Value *V) { return Fixed.fixed(V); }

  /// The loop whose header has `Phi`, if it has one way in and one way round.
  const Loop *loopOf(const PHINode &Phi) const {
    const Loop *Around = Site.Loops.getLoopFor(Phi.getParent());
    return Around && Around->getHeader() == Phi.getParent() && Around->getLoopLatch() &&
                   Around->getLoopPredecessor()
               ? Around
               : nullptr;
  }

  /// Whether `V` is a loop's counter that each iteration divides, as in a reduction by halves, or
  /// the result of that division.
  bool shrinks(Value *V) const {
    const auto Divided = [](Value *Quotient) -> Value * {
      Value *Whole = nullptr;
      return match(Quotient, m_CombineOr(m_Shr(m_Value(Whole), m_StrictlyPositive()),
                                         m_IDiv(m_Value(Whole), m_StrictlyPositive())))
                 ? Whole
                 : nullptr;
    };
    const auto *Phi = dyn_cast<PHINode>(Divided(V) ? Divided(V) : V);
    const Loop *Around = Phi ? loopOf(*Phi) : nullptr;
    return Around && Divided(Phi->getIncomingValueForBlock(Around->getLoopLatch())) == Phi;
  }

  bool isGuardedAtLeast(const Value *X, const Value *Y) const {
    return any_of(Guards, [&](const Comparison &Guard) {
      return Guard.Left == X && Guard.Right == Y &&
             (Guard.Holds == CmpInst::ICMP_UGE || Guard.Holds == CmpInst::ICMP_UGT);
    });
  }

  /// Evaluates one arm of a `select`, where its condition is known.
  template <class Evaluate> auto inArm(SelectInst &Choice, bool Truth, Evaluate Run) {
    const std::size_t Before = Guards.size();
    collectComparisons(Choice.getCondition(), Truth, Guards);
    DenseMap<Value *, Range> Outer;
    Outer.swap(Ranges);
    auto Result = Run(Truth ? Choice.getTrueValue() : Choice.getFalseValue());
    Ranges = std::move(Outer);
    Guards.truncate(Before);
    return Result;
  }

  //===--- Ranges of values ---===//

  Range giveUp(StringRef Why) {
    if (Obstacle.empty())
      Obstacle = Why;
    return {};
  }

  /// A bound that conditions and clamps put on `V`, whatever it is computed from; or null. There is
  /// always an unsigned lower one.
  Value *limit(Value *V, bool Signed, bool Upper) {
    if (Value *Known = fixed(V))
      return Known;
    Value *Trivial = Signed || Upper ? nullptr : number(V, 0);
    if (++Steps > MostSteps)
      return Trivial;
    // Finding a range may add guards for a while, which moves them all.
    for (const std::size_t Index : seq(Guards.size())) {
      const Comparison Guard = Guards[Index];
      if (Guard.Left != V || ICmpInst::isEquality(Guard.Holds) ||
          CmpInst::isSigned(Guard.Holds) != Signed ||
          (ICmpInst::isLT(Guard.Holds) || ICmpInst::isLE(Guard.Holds)) != Upper)
        continue;
      Value *Other = fixed(Guard.Right);
      if (!Other && Upper && shrinks(Guard.Right))
        if (const Range R = rangeOf(Guard.Right))
          Other = ends(R, Signed).Greatest;
      // If this wraps, the guard never holds.
      if (Other)
        return CmpInst::isStrictPredicate(Guard.Holds)
                   ? B.CreateAdd(Other, number(V, Upper ? -1 : 1))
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

  Range rangeOf(Value *V) {
    if (!V->getType()->isIntegerTy())
      return giveUp(Irregular);
    if (Value *Known = fixed(V))
      return point(Known);
    // A value that depends on itself finds the empty entry.
    if (const auto [Known, IsNew] = Ranges.try_emplace(V); !IsNew)
      return Known->second;
    const Range Result = ++Steps > MostSteps ? giveUp(Irregular) : withLowBits(V, guardedRange(V));
    return Ranges[V] = Result;
  }

  /// Under `x % 32 == 0`, LLVM writes `x / 32 < 8` as `x <= 224`.
  Range withLowBits(Value *V, Range R) {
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

  /// Two limits make the cheapest test, and one that also holds at the edges of a grid.
  Range guardedRange(Value *V) {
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

  /// LLVM regroups sums, and so parts a guarded `k + x` from the index `row + k + x`. This finds
  /// the one within the other.
  Range regrouped(Value &Whole) {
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

  Range computedRange(Value *V) {
    auto *I = dyn_cast<Instruction>(V);
    if (auto *Phi = dyn_cast<PHINode>(V))
      return Phi->getNumIncomingValues() == 1 ? rangeOf(Phi->getIncomingValue(0)) : counter(*Phi);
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
      return between(
          B.CreateBinaryIntrinsic(Intrinsic::usub_sat, X.First, ends(Y, false).Greatest),
          B.CreateBinaryIntrinsic(Intrinsic::usub_sat, ends(X, false).Greatest, Y.First));
    }
    if (!I)
      return giveUp(PerThread);
    if (calleeName(*I) == "llvm.nvvm.read.ptx.sreg.laneid")
      return {number(V, 0), number(V, 31)};
    if (const std::optional<Coordinate> Place = coordinateOf(*I))
      return {number(V, 0), B.CreateSub(Fixed.extent(*Place, !calleeName(*I).starts_with("llvm.")),
                                        number(V, 1))};
    if (!isInLoop(*I))
      return giveUp(PerThread);
    return giveUp(I->mayReadFromMemory() || isa<CallBase>(I) ? FromData : Irregular);
  }

  bool isInLoop(const Instruction &I) const { return Site.Ahead && Site.Ahead->contains(&I); }

  Range converted(Range R, Type *To, bool Signed) {
    if (!R)
      return {};
    Value *Span = B.CreateZExtOrTrunc(R.Span, To);
    if (To->getIntegerBitWidth() < R.First->getType()->getIntegerBitWidth())
      Needs.push_back(B.CreateICmpEQ(B.CreateZExt(Span, R.Span->getType()), R.Span));
    else
      ends(R, Signed);
    return {B.CreateIntCast(R.First, To, Signed), Span};
  }

  Range rangeOfChoice(SelectInst &Choice) {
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

  Range rangeOfOperator(BinaryOperator &I) {
    Value *Left = I.getOperand(0), *Right = I.getOperand(1);
    const Instruction::BinaryOps Op = I.getOpcode();
    if (Op == Instruction::And && (fixed(Right) || fixed(Left)))
      return masked(Left, Right);
    if (Op == Instruction::URem && fixed(Right))
      return {number(&I, 0), B.CreateSub(fixed(Right), number(&I, 1))};
    if (Op == Instruction::Add)
      for (const auto [Carried, Offset] : {std::pair(Left, Right), std::pair(Right, Left)})
        if (const Range R = belowBound(*Carried, Offset))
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
      return giveUp(Irregular);
    // These keep the order. The loop may never divide, so the test must not do so by zero.
    Value *By = Y.First;
    if (I.isIntDivRem()) {
      By = extreme(settled(By), number(By, 1), Signed, true);
      Needs.push_back(B.CreateICmpEQ(By, Y.First));
    }
    return between(B.CreateBinOp(Op, X.First, By), B.CreateBinOp(Op, ends(X, Signed).Greatest, By));
  }

  Range masked(Value *Masked, Value *Mask) {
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

  //===--- Loop counters ---===//

  /// A value that starts at `Start` and gains `Step` in each iteration.
  struct Recurrence {
    Value *Start, *Next, *Step;
    /// `Step` is subtracted.
    bool Down;
  };

  std::optional<Recurrence> recurrenceOf(PHINode &Phi, const Loop &Around) {
    Value *Next = Phi.getIncomingValueForBlock(Around.getLoopLatch()), *Step = nullptr;
    bool Down = match(Next, m_Sub(m_Specific(&Phi), m_Value(Step)));
    if (!Phi.getType()->isIntegerTy() ||
        (!Down && !match(Next, m_c_Add(m_Specific(&Phi), m_Value(Step)))) || !(Step = fixed(Step)))
      return std::nullopt;
    if (match(Step, m_Negative())) {
      Step = B.CreateNeg(Step);
      Down = !Down;
    }
    return Recurrence{Phi.getIncomingValueForBlock(Around.getLoopPredecessor()), Next, Step, Down};
  }

  /// The values of a counter, given that the loop repeats only if `Repeats` holds.
  Range controlledRange(PHINode &Phi, const Recurrence &Counts, Comparison Repeats,
                        const Loop &Around) {
    Value *Compared = Repeats.Left;
    const bool Widened = match(Repeats.Left, m_ZExtOrSExt(m_Value(Compared)));
    if ((Compared != &Phi && Compared != Counts.Next) || (Widened && Counts.Down) ||
        !(Around.isLoopInvariant(Repeats.Right) || fixed(Repeats.Right)))
      return {};
    CmpInst::Predicate Holds =
        Counts.Down ? CmpInst::getSwappedPredicate(Repeats.Holds) : Repeats.Holds;
    const bool Unequal = Holds == CmpInst::ICMP_NE && match(Counts.Step, m_One());
    if (!Unequal && !ICmpInst::isLT(Holds) && !ICmpInst::isLE(Holds))
      return {};
    Range Start = rangeOf(Counts.Start), Bound = rangeOf(Repeats.Right);
    if (!Start || !Bound)
      return {};
    if (Counts.Down) {
      Start = flipped(Start);
      Bound = flipped(Bound);
    }
    if (Widened) {
      // Among numbers that are not negative, every extension and every order agree.
      Value *Greatest = ends(Bound, false).Greatest;
      const unsigned Bits = Phi.getType()->getIntegerBitWidth();
      Needs.push_back(B.CreateIsNull(B.CreateLShr(Greatest, Bits - 1)));
      Needs.push_back(B.CreateIsNotNeg(Start.First));
      Bound = converted(Bound, Phi.getType(), false);
    }

    const bool Late = Compared == &Phi;
    Range Result;
    if (Unequal && Start.isPoint() && Bound.isPoint()) {
      Result = between(Start.First, B.CreateSub(Bound.First, number(&Phi, Late ? 0 : 1)));
    } else {
      if (Unequal)
        Holds = orderOf(Counts, Repeats.Right, Start, Bound, Late);
      Result = ascent(Start, Bound, Counts.Step, Widened || CmpInst::isSigned(Holds),
                      CmpInst::isStrictPredicate(Holds), Late);
    }
    return Counts.Down ? flipped(Result) : Result;
  }

  /// A counter that runs up to a bound by ones is below it, if it starts so.
  CmpInst::Predicate orderOf(const Recurrence &Counts, Value *End, Range Start, Range Bound,
                             bool Late) {
    for (Comparison Guard : Guards) {
      if (Guard.Left != Counts.Start || Guard.Right != End)
        continue;
      const CmpInst::Predicate Holds = Counts.Down ? Guard.swapped().Holds : Guard.Holds;
      if (ICmpInst::isLT(Holds) || (Late && ICmpInst::isLE(Holds)))
        return CmpInst::getStrictPredicate(Holds);
    }
    Needs.push_back(B.CreateICmp(Late ? CmpInst::ICMP_SLE : CmpInst::ICMP_SLT,
                                 ends(Start, true).Greatest, Bound.First));
    return CmpInst::ICMP_SLT;
  }

  /// With `Late`, the loop compares the counter before the step and not after it.
  Range ascent(Range Start, Range Bound, Value *Step, bool Signed, bool Strict, bool Late) {
    Value *Cap = B.CreateSub(ends(Bound, Signed).Greatest, number(Step, Strict ? 1 : 0));
    if (Late)
      Cap = exactSum(Cap, Step, Signed);
    Value *Last = extreme(ends(Start, Signed).Greatest, Cap, Signed, true);
    // The step that ends the loop must not wrap around.
    if (!Late)
      exactSum(Last, Step, Signed);
    Range Result = between(Start.First, Last);
    if (Start.isPoint() && match(Step, m_StrictlyPositive()))
      Result.Span = B.CreateSub(Result.Span, B.CreateURem(Result.Span, Step));
    return Result;
  }

  Range shrinkingRange(PHINode &Phi, const Loop &Around) {
    const Range Start = rangeOf(Phi.getIncomingValueForBlock(Around.getLoopPredecessor()));
    if (!Start)
      return {};
    // From there, signed and unsigned divisions agree.
    Needs.push_back(B.CreateIsNotNeg(Start.First));
    return {number(&Phi, 0), ends(Start, true).Greatest};
  }

  Range counter(PHINode &Phi) {
    const Loop *Around = loopOf(Phi);
    if (!Around)
      return giveUp(isInLoop(Phi) ? Irregular : PerThread);
    if (shrinks(&Phi))
      return shrinkingRange(Phi, *Around);
    const std::optional<Recurrence> Counts = recurrenceOf(Phi, *Around);
    if (!Counts) {
      const Range R = belowBound(Phi, nullptr);
      return R ? R : giveUp(Irregular);
    }
    const SmallVector<Comparison> Repeats = Conditions.conditionsToRepeat(*Around);
    for (const Comparison &Each : Repeats)
      if (const Range R = controlledRange(Phi, *Counts, Each, *Around))
        return R;

    Value *Turns = repetitions(*Around, Repeats);
    const Range Start = Turns ? rangeOf(Counts->Start) : giveUp(OpenEnded);
    if (!Start)
      return {};
    const Range Moved =
        product(converted({number(Turns, 0), Turns}, Phi.getType(), false), point(Counts->Step));
    return sum(Start, Counts->Down ? negated(Moved) : Moved);
  }

  /// The range of `Carried`, plus `Offset` if that is given, where a loop repeats only if the next
  /// such value is below a bound. A grid-stride loop has this form.
  Range belowBound(Value &Carried, Value *Offset) {
    auto *Phi = dyn_cast<PHINode>(&Carried);
    const Loop *Around = Phi ? loopOf(*Phi) : nullptr;
    if (!Around || (Offset && !Around->isLoopInvariant(Offset)))
      return {};
    Value *Next = Phi->getIncomingValueForBlock(Around->getLoopLatch());
    for (const Comparison &Each : Conditions.conditionsToRepeat(*Around)) {
      const bool IsNext = Offset ? match(Each.Left, m_c_Add(m_Specific(Next), m_Specific(Offset)))
                                 : Each.Left == Next;
      if (!IsNext || Each.Holds != CmpInst::ICMP_ULT || !fixed(Each.Right))
        continue;
      const Range Start = rangeOf(Phi->getIncomingValueForBlock(Around->getLoopPredecessor()));
      const Range Shift = Offset ? rangeOf(Offset) : point(number(Phi, 0));
      if (!Start || !Shift)
        return {};
      return {number(Phi, 0), extreme(ends(sum(Start, Shift), false).Greatest,
                                      B.CreateSub(fixed(Each.Right), number(Phi, 1)), false, true)};
    }
    return {};
  }

  /// The most times that the loop goes round again, or null.
  Value *repetitions(const Loop &Around, ArrayRef<Comparison> Repeats) {
    for (PHINode &Phi : Around.getHeader()->phis())
      if (const std::optional<Recurrence> Counts = recurrenceOf(Phi, Around))
        for (const Comparison &Each : Repeats)
          if (const Range R = controlledRange(Phi, *Counts, Each, Around)) {
            Value *Step = extreme(settled(Counts->Step), number(&Phi, 1), false, true);
            Needs.push_back(B.CreateICmpEQ(Step, Counts->Step));
            return B.CreateUDiv(R.Span, Step);
          }
    return nullptr;
  }

  //===--- Conditions ---===//

  /// A test that implies that `Condition` is always `Truth`, or null.
  Value *always(Value *Condition, bool Truth) {
    if (Value *Known = fixed(Condition))
      return Truth ? Known : B.CreateNot(Known);
    Value *X = nullptr, *Y = nullptr;
    if (++Steps < MostSteps && (Truth ? match(Condition, m_LogicalAnd(m_Value(X), m_Value(Y)))
                                      : match(Condition, m_LogicalOr(m_Value(X), m_Value(Y))))) {
      X = always(X, Truth);
      Y = X ? always(Y, Truth) : nullptr;
      return Y ? B.CreateAnd(X, Y) : nullptr;
    }
    const auto *Compare = dyn_cast<ICmpInst>(Condition);
    if (!Compare)
      return nullptr;
    Comparison Wanted{Truth ? Compare->getPredicate() : Compare->getInversePredicate(),
                      Compare->getOperand(0), Compare->getOperand(1)};
    if (ICmpInst::isGT(Wanted.Holds) || ICmpInst::isGE(Wanted.Holds))
      Wanted = Wanted.swapped();
    const Range Left = rangeOf(Wanted.Left), Right = Left ? rangeOf(Wanted.Right) : Left;
    if (!Right || Wanted.Holds == CmpInst::ICMP_EQ)
      return nullptr;
    // LLVM may have turned a check into a test for the one iteration that fails.
    if (Wanted.Holds == CmpInst::ICMP_NE) {
      const Range Gap = sum(Left, negated(Right));
      return B.CreateICmpUGT(B.CreateNeg(Gap.First), Gap.Span);
    }
    const bool Signed = CmpInst::isSigned(Wanted.Holds);
    return B.CreateICmp(Wanted.Holds, ends(Left, Signed).Greatest, ends(Right, Signed).Least);
  }

  TestSite &Site;
  ConditionFinder Conditions;
  FixedValues Fixed;
  /// What holds wherever the check runs.
  SmallVector<Comparison> Guards;
  DenseMap<Value *, Range> Ranges;
  StringRef Obstacle;
  unsigned Steps = 0;
};

} // namespace

RangeTest buildRangeTest(TestSite &Site, const Check &Guarded) {
  return TestBuilder(Site).run(Guarded);
}

} // namespace cxo
