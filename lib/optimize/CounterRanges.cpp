#include "optimize/CounterRanges.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace cxo {
namespace {

/// The loop whose header has `Phi`, if it has one way in and one way round.
const Loop *loopOf(const PHINode &Phi, const LoopInfo &Loops) {
  const Loop *Around = Loops.getLoopFor(Phi.getParent());
  return Around && Around->getHeader() == Phi.getParent() && Around->getLoopLatch() &&
                 Around->getLoopPredecessor()
             ? Around
             : nullptr;
}

/// A value that starts at `Start` and gains `Step` in each iteration.
struct Recurrence {
  Value *Start, *Next, *Step;
  /// `Step` is subtracted.
  bool Down;
};

class Counters : RangeArithmetic {
public:
  explicit Counters(ValueRanges &Values)
      : RangeArithmetic(Values), Values(Values), Loops(Values.Site.Loops) {}

  Range counter(PHINode &Phi) {
    const Loop *Around = loopOf(Phi, Loops);
    if (!Around)
      return Values.giveUp(Values.Site.isInLoop(Phi) ? why::Irregular : why::PerThread);
    if (shrinks(&Phi, Loops))
      return shrinkingRange(Phi, *Around);
    const std::optional<Recurrence> Counts = recurrenceOf(Phi, *Around);
    if (!Counts) {
      const Range R = belowBound(Phi, nullptr);
      return R ? R : Values.giveUp(why::Irregular);
    }
    const SmallVector<Comparison> Repeats = Values.Conditions.conditionsToRepeat(*Around);
    for (const Comparison &Each : Repeats)
      if (const Range R = controlledRange(Phi, *Counts, Each, *Around))
        return R;

    Value *Turns = repetitions(*Around, Repeats);
    const Range Start = Turns ? Values.rangeOf(Counts->Start) : Values.giveUp(why::OpenEnded);
    if (!Start)
      return {};
    const Range Moved =
        product(converted({number(Turns, 0), Turns}, Phi.getType(), false), point(Counts->Step));
    return sum(Start, Counts->Down ? negated(Moved) : Moved);
  }

  Range belowBound(Value &Carried, Value *Offset) {
    auto *Phi = dyn_cast<PHINode>(&Carried);
    const Loop *Around = Phi ? loopOf(*Phi, Loops) : nullptr;
    if (!Around || (Offset && !Around->isLoopInvariant(Offset)))
      return {};
    Value *Next = Phi->getIncomingValueForBlock(Around->getLoopLatch());
    for (const Comparison &Each : Values.Conditions.conditionsToRepeat(*Around)) {
      const bool IsNext = Offset ? match(Each.Left, m_c_Add(m_Specific(Next), m_Specific(Offset)))
                                 : Each.Left == Next;
      if (!IsNext || Each.Holds != CmpInst::ICMP_ULT || !Values.fixed(Each.Right))
        continue;
      const Range Start =
          Values.rangeOf(Phi->getIncomingValueForBlock(Around->getLoopPredecessor()));
      const Range Shift = Offset ? Values.rangeOf(Offset) : point(number(Phi, 0));
      if (!Start || !Shift)
        return {};
      return {number(Phi, 0),
              extreme(ends(sum(Start, Shift), false).Greatest,
                      B.CreateSub(Values.fixed(Each.Right), number(Phi, 1)), false, true)};
    }
    return {};
  }

private:
  std::optional<Recurrence> recurrenceOf(PHINode &Phi, const Loop &Around) {
    Value *Next = Phi.getIncomingValueForBlock(Around.getLoopLatch()), *Step = nullptr;
    bool Down = match(Next, m_Sub(m_Specific(&Phi), m_Value(Step)));
    if (!Phi.getType()->isIntegerTy() ||
        (!Down && !match(Next, m_c_Add(m_Specific(&Phi), m_Value(Step)))) ||
        !(Step = Values.fixed(Step)))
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
        !(Around.isLoopInvariant(Repeats.Right) || Values.fixed(Repeats.Right)))
      return {};
    CmpInst::Predicate Holds =
        Counts.Down ? CmpInst::getSwappedPredicate(Repeats.Holds) : Repeats.Holds;
    const bool Unequal = Holds == CmpInst::ICMP_NE && match(Counts.Step, m_One());
    if (!Unequal && !ICmpInst::isLT(Holds) && !ICmpInst::isLE(Holds))
      return {};
    Range Start = Values.rangeOf(Counts.Start), Bound = Values.rangeOf(Repeats.Right);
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
    for (Comparison Guard : Values.Guards) {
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
    const Range Start = Values.rangeOf(Phi.getIncomingValueForBlock(Around.getLoopPredecessor()));
    if (!Start)
      return {};
    // From there, signed and unsigned divisions agree.
    Needs.push_back(B.CreateIsNotNeg(Start.First));
    return {number(&Phi, 0), ends(Start, true).Greatest};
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

  ValueRanges &Values;
  const LoopInfo &Loops;
};

} // namespace

Range counterRange(ValueRanges &Values, PHINode &Phi) { return Counters(Values).counter(Phi); }

Range belowBound(ValueRanges &Values, Value &Carried, Value *Offset) {
  return Counters(Values).belowBound(Carried, Offset);
}

bool shrinks(Value *V, const LoopInfo &Loops) {
  const auto Divided = [](Value *Quotient) -> Value * {
    Value *Whole = nullptr;
    return match(Quotient, m_CombineOr(m_Shr(m_Value(Whole), m_StrictlyPositive()),
                                       m_IDiv(m_Value(Whole), m_StrictlyPositive())))
               ? Whole
               : nullptr;
  };
  const auto *Phi = dyn_cast<PHINode>(Divided(V) ? Divided(V) : V);
  const Loop *Around = Phi ? loopOf(*Phi, Loops) : nullptr;
  return Around && Divided(Phi->getIncomingValueForBlock(Around->getLoopLatch())) == Phi;
}

} // namespace cxo
