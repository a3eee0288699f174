// Bounds the values that one check uses, from what they are computed of, the conditions around the
// check and the loops that count them.
#pragma once

#include "optimize/Conditions.h"
#include "optimize/FixedValues.h"
#include "optimize/RangeArithmetic.h"

namespace cxo {

/// What the user is told of a check that has no test.
namespace why {
inline constexpr llvm::StringRef FromData = "its index depends on what the loop loads or calls";
inline constexpr llvm::StringRef Irregular = "its index changes in a way that cannot be bounded";
inline constexpr llvm::StringRef OpenEnded =
    "the loop's last iteration is not known when it starts";
inline constexpr llvm::StringRef PerThread =
    "threads wait for one another in the loop, and the index cannot be bounded for a whole block";
} // namespace why

class ValueRanges : public RangeArithmetic {
public:
  /// `Math` writes at `Site`. The ranges hold wherever `Checking` runs.
  ValueRanges(RangeArithmetic Math, TestSite &Site, llvm::BasicBlock &Checking);

  /// Empty if there is none.
  Range rangeOf(llvm::Value *V);
  /// `V` at the site, if it is the same wherever the test must hold.
  llvm::Value *fixed(llvm::Value *V) { return Fixed.fixed(V); }
  /// False once the work for one check has passed its bound.
  bool takeStep() { return ++Steps <= MostSteps; }
  /// Returns an empty range, and keeps the first reason.
  Range giveUp(llvm::StringRef Why);

  TestSite &Site;
  ConditionFinder Conditions;
  /// What holds wherever the check runs.
  llvm::SmallVector<Comparison> Guards;
  llvm::StringRef Obstacle;

private:
  static constexpr unsigned MostSteps = 600;

  /// Evaluates one arm of a `select`, where its condition is known.
  template <class Evaluate> auto inArm(llvm::SelectInst &Choice, bool Truth, Evaluate Run);
  bool isGuardedAtLeast(const llvm::Value *X, const llvm::Value *Y) const;
  /// A bound that conditions and clamps put on `V`, whatever it is computed from; or null. There is
  /// always an unsigned lower one.
  llvm::Value *limit(llvm::Value *V, bool Signed, bool Upper);
  /// Under `x % 32 == 0`, LLVM writes `x / 32 < 8` as `x <= 224`.
  Range withLowBits(llvm::Value *V, Range R);
  /// Two limits make the cheapest test, and one that also holds at the edges of a grid.
  Range guardedRange(llvm::Value *V);
  /// LLVM regroups sums, and so parts a guarded `k + x` from the index `row + k + x`. This finds
  /// the one within the other.
  Range regrouped(llvm::Value &Whole);
  Range computedRange(llvm::Value *V);
  Range rangeOfChoice(llvm::SelectInst &Choice);
  Range rangeOfOperator(llvm::BinaryOperator &I);
  Range masked(llvm::Value *Masked, llvm::Value *Mask);

  FixedValues Fixed;
  llvm::DenseMap<llvm::Value *, Range> Ranges;
  unsigned Steps = 0;
};

} // namespace cxo
