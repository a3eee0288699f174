// Interval arithmetic, carried out by a thread before a loop or by the host before a launch.
//
// A range is a first value and a span: all of First + t for t from 0 to Span, modulo 2^width. Sums
// and products may thus wrap exactly as the loop's own do, and nothing relies on `nsw` or `nuw`.
// Where a step holds only without overflow, as when a span grows or a range is read as ordered,
// that condition joins the test.
//
//   for (k = 0; k < n; ++k) a[k * n + c]   =>   k is (0, n - 1), so the index is (c, (n - 1) * n)
#include "optimize/RangeTest.h"

#include "ir/Checks.h"
#include "ir/Marks.h"
#include "ir/Rewrite.h"

#include "llvm/Analysis/InstSimplifyFolder.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace cxo {
namespace {

/// These bound the work for one check.
constexpr unsigned MostSteps = 600, MostDominators = 256, DeepestExpression = 48;

constexpr StringRef FromData = "its index depends on what the loop loads or calls";
constexpr StringRef Irregular = "its index changes in a way that cannot be bounded";
constexpr StringRef OpenEnded = "the loop's last iteration is not known when it starts";
constexpr StringRef PerThread =
    "threads wait for one another in the loop, and the index cannot be bounded for a whole block";

struct Range {
  Value *First = nullptr, *Span = nullptr;

  explicit operator bool() const { return First; }
  bool isPoint() const { return match(Span, m_Zero()); }
};

/// The least and the greatest value of a range.
struct Ends {
  Value *Least, *Greatest;
};

struct Comparison {
  CmpInst::Predicate Holds;
  Value *Left, *Right;

  Comparison swapped() const { return {CmpInst::getSwappedPredicate(Holds), Right, Left}; }
};

/// Adds, in both directions, comparisons that follow from `Condition` being `Truth`.
void collectComparisons(Value *Condition, bool Truth, SmallVectorImpl<Comparison> &Found,
                        unsigned Depth = 0) {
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

/// One axis of a thread's place or of the launch's shape.
struct Coordinate {
  enum Kind : unsigned { Thread, BlockSize, Block, GridSize } What;
  unsigned Axis;
};

std::optional<Coordinate> coordinateOf(const Instruction &I) {
  const std::pair<StringRef, Coordinate::Kind> Prefixes[] = {
      {"llvm.nvvm.read.ptx.sreg.tid.", Coordinate::Thread},
      {"llvm.nvvm.read.ptx.sreg.ntid.", Coordinate::BlockSize},
      {"llvm.nvvm.read.ptx.sreg.ctaid.", Coordinate::Block},
      {"llvm.nvvm.read.ptx.sreg.nctaid.", Coordinate::GridSize},
      {"__cxo_cpu_thread_", Coordinate::Thread}};
  for (const auto &[Prefix, What] : Prefixes)
    if (StringRef Axis = calleeName(I); Axis.consume_front(Prefix) && Axis != "w")
      return Coordinate{What, static_cast<unsigned>(Axis.front() - 'x')};

  const std::optional<std::size_t> Offset = cpuBlockOffset(I);
  const std::pair<std::size_t, Coordinate::Kind> Fields[] = {
      {offsetof(abi::CpuBlock, BlockDim), Coordinate::BlockSize},
      {offsetof(abi::CpuBlock, BlockId), Coordinate::Block},
      {offsetof(abi::CpuBlock, GridDim), Coordinate::GridSize}};
  for (const auto &[Start, What] : Fields)
    for (const unsigned Axis : seq(3U))
      if (Offset == Start + Axis * sizeof(std::uint32_t) && I.getType()->isIntegerTy(32))
        return Coordinate{What, Axis};
  return std::nullopt;
}

/// Whether `I` gives the same result for the same operands in every thread, and on the host.
bool isPortable(const Instruction &I) {
  const StringRef Name = calleeName(I);
  const auto IsPlain = [](const Value *V) {
    return V->getType()->isIntOrPtrTy() || V->getType()->isStructTy();
  };
  return IsPlain(&I) && all_of(I.operand_values(), IsPlain) &&
         (!isa<CallBase>(I) || (Name.starts_with("llvm.") && !Name.starts_with("llvm.nvvm.")));
}

class TestBuilder {
public:
  explicit TestBuilder(TestSite &Site)
      : Site(Site), OnHost(Site.Covers == Scope::Launch),
        B(Site.Before.getContext(), InstSimplifyFolder(Site.Before.getDataLayout())) {
    B.SetInsertPoint(&Site.Before);
  }

  RangeTest run(const Check &Guarded) {
    collectAbove(Guarded.Branch->getParent(), Site.Tree.getRoot(), Guards);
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

  /// Adds what holds if `From` goes on to `To`. Checks are left out, since another slice's size
  /// says little about an index.
  void collectOnEdge(BasicBlock &From, BasicBlock *To, SmallVectorImpl<Comparison> &Found) {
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
      if (Phi->getIncomingValue(1 - Way) == B.getInt1(!Truth) &&
          !Site.Tree.dominates(Phi->getParent(), Phi->getIncomingBlock(Way))) {
        collectComparisons(Phi->getIncomingValue(Way), Truth, Found);
        collectAbove(Phi->getIncomingBlock(Way),
                     Site.Tree.getNode(Phi->getParent())->getIDom()->getBlock(), Found);
      }
  }

  /// Adds what holds in `Block`, from the branches between it and its dominator `Top`.
  void collectAbove(BasicBlock *Block, const BasicBlock *Top, SmallVectorImpl<Comparison> &Found) {
    for (unsigned Climbed = 0; Block != Top && Climbed < MostDominators; ++Climbed) {
      if (BasicBlock *Only = Block->getSinglePredecessor())
        collectOnEdge(*Only, Block, Found);
      Block = Site.Tree.getNode(Block)->getIDom()->getBlock();
    }
  }

  /// The loop whose header has `Phi`, if it has one way in and one way round.
  const Loop *loopOf(const PHINode &Phi) const {
    const Loop *Around = Site.Loops.getLoopFor(Phi.getParent());
    return Around && Around->getHeader() == Phi.getParent() && Around->getLoopLatch() &&
                   Around->getLoopPredecessor()
               ? Around
               : nullptr;
  }

  /// What holds in each iteration after which the loop goes round again.
  SmallVector<Comparison> conditionsToRepeat(const Loop &Around) {
    SmallVector<Comparison> Found;
    collectOnEdge(*Around.getLoopLatch(), Around.getHeader(), Found);
    collectAbove(Around.getLoopLatch(), Around.getHeader(), Found);
    return Found;
  }

  /// `V` at the site, if it is the same wherever the test must hold.
  Value *fixed(Value *V, unsigned Depth = 0) {
    if (const auto Known = Site.Fixed.find(V); Known != Site.Fixed.end())
      return Known->second;
    if (isa<Constant>(V))
      return OnHost && !isa<ConstantData>(V) ? nullptr : V;
    auto *I = dyn_cast<Instruction>(V);
    const bool AtHand = !OnHost && (!I || Site.Tree.dominates(I->getParent(), B.GetInsertBlock()));
    if (AtHand && Site.Covers == Scope::Thread)
      return V;
    if (!I)
      return AtHand && Site.Before.getFunction()->hasFnAttribute(mark::Entry) ? V : nullptr;
    Value *Result = Depth < DeepestExpression ? recomputed(*I, AtHand, Depth) : nullptr;
    return Site.Fixed[V] = Result;
  }

  Value *recomputed(Instruction &I, bool AtHand, unsigned Depth) {
    if (Site.Covers != Scope::Thread) {
      const std::optional<Coordinate> Place = coordinateOf(I);
      if (Place && (Place->What == Coordinate::BlockSize || Place->What == Coordinate::GridSize))
        return AtHand ? &I : extent(*Place, isa<LoadInst>(I));
      const bool OfBlock =
          Place ? Place->What == Coordinate::Block : calleeName(I) == "__cxo_context";
      if (OfBlock ? OnHost : !isPortable(I))
        return nullptr;
    }
    if (!isMovable(I) && !(AtHand && I.isIntDivRem()))
      return nullptr;
    SmallVector<Value *, 4> Operands;
    for (Value *Operand : I.operand_values())
      if (auto *Callee = dyn_cast<Function>(Operand); Callee && isa<CallBase>(I))
        Operands.push_back(Site.Before.getModule()
                               ->getOrInsertFunction(Callee->getName(), Callee->getFunctionType())
                               .getCallee());
      else
        Operands.push_back(fixed(Operand, Depth + 1));
    if (is_contained(Operands, nullptr))
      return nullptr;
    if (AtHand)
      return &I;
    Instruction *Copy = B.Insert(I.clone());
    Copy->dropUBImplyingAttrsAndMetadata();
    if (OnHost) {
      Copy->dropPoisonGeneratingAnnotations();
      Copy->setDebugLoc({});
    }
    for (const auto [Index, Operand] : enumerate(Operands))
      Copy->setOperand(Index, Operand);
    return Copy;
  }

  /// The size of the block or the grid, along the axis of a place in it or of its size.
  Value *extent(Coordinate Along, bool OnCpu) {
    const bool Grid = Along.What >= Coordinate::Block;
    if (!OnHost && !OnCpu)
      return emitCall(B,
                      (Grid ? "llvm.nvvm.read.ptx.sreg.nctaid." : "llvm.nvvm.read.ptx.sreg.ntid.") +
                          std::string(1, "xyz"[Along.Axis]),
                      B.getInt32Ty());
    Value *Shape = OnHost ? static_cast<Value *>(Site.Before.getFunction()->getArg(0))
                          : emitCall(B, "__cxo_context", B.getPtrTy());
    const std::size_t Offset =
        (Grid ? offsetof(abi::CpuBlock, GridDim) : offsetof(abi::CpuBlock, BlockDim)) +
        Along.Axis * sizeof(std::uint32_t);
    return B.CreateLoad(B.getInt32Ty(), B.CreateConstInBoundsGEP1_64(B.getInt8Ty(), Shape, Offset));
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

  //===--- Arithmetic ---===//

  static Constant *number(Value *Like, std::int64_t N) {
    return ConstantInt::getSigned(Like->getType(), N);
  }
  static Range point(Value *V) { return {V, number(V, 0)}; }

  Value *atMost(Value *X, Value *Y, bool Signed) {
    return Signed ? B.CreateICmpSLE(X, Y) : B.CreateICmpULE(X, Y);
  }

  Value *extreme(Value *X, Value *Y, bool Signed, bool Greatest) {
    const Intrinsic::ID Choices[2][2] = {{Intrinsic::umin, Intrinsic::umax},
                                         {Intrinsic::smin, Intrinsic::smax}};
    return B.CreateBinaryIntrinsic(Choices[Signed][Greatest], X, Y);
  }

  /// The arm that a `select` does not take may be poison.
  Value *settled(Value *V) { return isGuaranteedNotToBePoison(V) ? V : B.CreateFreeze(V); }

  /// Reads `Y` as unsigned.
  Value *exactSum(Value *X, Value *Y, bool Signed = false) {
    Value *Sum = B.CreateAdd(X, Y);
    Needs.push_back(atMost(X, Sum, Signed));
    return Sum;
  }

  Value *exactProduct(Value *X, Value *Y) {
    if (match(X, m_Zero()) || match(Y, m_Zero()) || match(X, m_One()) || match(Y, m_One()))
      return B.CreateMul(X, Y);
    Value *Both = B.CreateIntrinsic(Intrinsic::umul_with_overflow, X->getType(), {X, Y});
    Needs.push_back(B.CreateNot(B.CreateExtractValue(Both, 1)));
    return B.CreateExtractValue(Both, 0);
  }

  Ends ends(Range R, bool Signed) { return {R.First, exactSum(R.First, R.Span, Signed)}; }
  Range between(Value *Least, Value *Greatest) { return {Least, B.CreateSub(Greatest, Least)}; }
  Range negated(Range R) { return {B.CreateNeg(B.CreateAdd(R.First, R.Span)), R.Span}; }
  /// The range of `~x`, which reverses both the signed and the unsigned order.
  Range flipped(Range R) { return {B.CreateNot(B.CreateAdd(R.First, R.Span)), R.Span}; }

  Range sum(Range X, Range Y) { return {B.CreateAdd(X.First, Y.First), exactSum(X.Span, Y.Span)}; }

  Range product(Range X, Range Y) {
    if (X.isPoint())
      std::swap(X, Y);
    if (!Y.isPoint())
      return between(B.CreateMul(X.First, Y.First),
                     exactProduct(ends(X, false).Greatest, ends(Y, false).Greatest));
    if (match(Y.First, m_Negative())) {
      X = negated(X);
      Y.First = B.CreateNeg(Y.First);
    }
    return {B.CreateMul(X.First, Y.First), exactProduct(X.Span, Y.First)};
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
    for (const Comparison &Guard : Guards) {
      if (Guard.Left != V || ICmpInst::isEquality(Guard.Holds) ||
          CmpInst::isSigned(Guard.Holds) != Signed ||
          (ICmpInst::isLT(Guard.Holds) || ICmpInst::isLE(Guard.Holds)) != Upper)
        continue;
      // If this wraps, the guard never holds.
      if (Value *Other = fixed(Guard.Right))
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
      return {number(V, 0),
              B.CreateSub(extent(*Place, !calleeName(*I).starts_with("llvm.")), number(V, 1))};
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

  Range counter(PHINode &Phi) {
    const Loop *Around = loopOf(Phi);
    if (!Around)
      return giveUp(isInLoop(Phi) ? Irregular : PerThread);
    const std::optional<Recurrence> Counts = recurrenceOf(Phi, *Around);
    if (!Counts) {
      const Range R = belowBound(Phi, nullptr);
      return R ? R : giveUp(Irregular);
    }
    const SmallVector<Comparison> Repeats = conditionsToRepeat(*Around);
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
    for (const Comparison &Each : conditionsToRepeat(*Around)) {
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
  bool OnHost;
  IRBuilder<InstSimplifyFolder> B;
  /// What holds wherever the check runs.
  SmallVector<Comparison> Guards;
  DenseMap<Value *, Range> Ranges;
  /// The conditions under which `Ranges` are right.
  SmallVector<Value *> Needs;
  StringRef Obstacle;
  unsigned Steps = 0;
};

} // namespace

RangeTest buildRangeTest(TestSite &Site, const Check &Guarded) {
  return TestBuilder(Site).run(Guarded);
}

} // namespace cxo
