// In a loop that threads share by striding, each step waits for one small load, and too few bytes
// are in flight to keep the memory busy. This puts a loop ahead of it that takes several steps at
// once, with their loads first. It needs no trip count, and so no division.
//
//   for (i = tid; i < n; i += stride) s += a[i];
//   =>  for (i = tid; i < n - 3 * stride; i += 4 * stride) { w, x, y, z = a[i], ...; s += w; ... }
//       for (; i < n; i += stride) s += a[i];
#include "ir/RelaxedUpdate.h"
#include "ir/Rewrite.h"
#include "ir/Unrolling.h"
#include "optimize/LaunchFacts.h"
#include "optimize/Variants.h"
#include "pipeline/Passes.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/LoopSimplify.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace cxo {
namespace {

/// With 2,048 threads to a multiprocessor, this covers the latency of an H200's memory.
constexpr std::uint64_t BytesInFlight = 32;
constexpr std::uint64_t MostSteps = 16, LargestBatch = 400;

/// A loop of one block that goes on while `Counter + Stride` is below `Limit`.
struct Striding {
  PHINode *Counter;
  Value *Stride, *Limit;
  bool Signed;
};

/// Whether each value of `Counter` gives `Access` bytes of its own.
bool hasOwnElement(const Instruction &Access, const PHINode &Counter, const Loop &L) {
  const auto *Place = dyn_cast<GetElementPtrInst>(getLoadStorePointerOperand(&Access));
  const DataLayout &Layout = Access.getDataLayout();
  return Place && Place->isInBounds() && Place->getNumIndices() == 1 &&
         L.isLoopInvariant(Place->getPointerOperand()) &&
         match(Place->getOperand(1), m_ZExtOrSExtOrSelf(m_Specific(&Counter))) &&
         Layout.getTypeAllocSize(Place->getSourceElementType()) >=
             Layout.getTypeStoreSize(getLoadStoreType(&Access));
}

/// Whether `I` is a load that finds the same if it runs before the earlier steps of its batch.
bool canLoadEarly(const Instruction &I, const PHINode &Counter, const Loop &L) {
  const auto *Load = dyn_cast<LoadInst>(&I);
  if (!Load || !Load->isSimple())
    return false;
  if (I.hasMetadata(LLVMContext::MD_invariant_load))
    return true;
  return all_of(*I.getParent(), [&](const Instruction &Other) {
    const auto *Store = dyn_cast<StoreInst>(&Other);
    if (!Store || !Store->isSimple())
      return !Other.mayWriteToMemory();
    if (Store->getPointerOperand() == Load->getPointerOperand())
      return I.comesBefore(Store) && hasOwnElement(I, Counter, L) &&
             hasOwnElement(Other, Counter, L);
    return reachApartSlices(I, Other);
  });
}

bool usesThreadIndex(const Value *V, unsigned Depth) {
  const auto *I = dyn_cast<Instruction>(V);
  if (!I || Depth == 0)
    return false;
  const StringRef Name = calleeName(*I);
  return Name.contains(".sreg.tid.") || Name.ends_with(".sreg.laneid") ||
         (isa<BinaryOperator, CastInst, FreezeInst>(I) &&
          any_of(I->operand_values(),
                 [&](const Value *Operand) { return usesThreadIndex(Operand, Depth - 1); }));
}

std::optional<Striding> stridingOf(const Loop &L) {
  BasicBlock *Body = L.getHeader();
  const auto *End = dyn_cast<BranchInst>(Body->getTerminator());
  const auto *Test =
      End && End->isConditional() ? dyn_cast<ICmpInst>(End->getCondition()) : nullptr;
  if (!Test || L.getNumBlocks() != 1 || !L.getLoopPreheader() || !isOpenToUnrolling(L))
    return std::nullopt;
  for (PHINode &Counter : Body->phis()) {
    Value *Next = Counter.getIncomingValueForBlock(Body), *Stride = nullptr, *Limit = nullptr;
    CmpPredicate Order;
    if (!match(Next, m_c_Add(m_Specific(&Counter), m_Value(Stride))) ||
        !match(Test, m_c_ICmp(Order, m_Specific(Next), m_Value(Limit))))
      continue;
    const CmpInst::Predicate GoesOn = End->getSuccessor(0) == Body
                                          ? CmpInst::Predicate(Order)
                                          : CmpInst::getInversePredicate(Order);
    if (ICmpInst::isLT(GoesOn) && L.isLoopInvariant(Stride) && L.isLoopInvariant(Limit) &&
        Next->getType()->getIntegerBitWidth() >= 32 &&
        usesThreadIndex(Counter.getIncomingValueForBlock(L.getLoopPreheader()), 6))
      return Striding{&Counter, Stride, Limit, CmpInst::isSigned(GoesOn)};
  }
  return std::nullopt;
}

/// 1 or less if batches would not pay.
unsigned stepsAtOnce(const Loop &L, const Striding &Shape) {
  const BasicBlock &Body = *L.getHeader();
  std::uint64_t Bytes = 0;
  for (const Instruction &I : Body) {
    if (const auto *Call = dyn_cast<CallBase>(&I);
        Call && !relaxedUpdateAddress(I) && (Call->isConvergent() || !I.willReturn()))
      return 1;
    if (canLoadEarly(I, *Shape.Counter, L))
      Bytes += I.getDataLayout().getTypeStoreSize(I.getType());
    // Each step would still wait.
    else if (isa<LoadInst>(I) && reachesSlice(I))
      return 1;
  }
  if (Bytes == 0)
    return 1;
  return bit_floor(
      std::min({divideCeil(BytesInFlight, Bytes), MostSteps, LargestBatch / Body.size()}));
}

/// The value below which the counter has `Steps` steps to go. If that cannot be told without
/// overflow, the lowest value of its type.
Value *batchLimit(IRBuilderBase &B, const Striding &Shape, unsigned Steps) {
  Type *Integer = Shape.Limit->getType();
  const unsigned Bits = Integer->getIntegerBitWidth();
  Value *Stride = B.CreateFreeze(Shape.Stride);
  // With a stride of 0, a step would load what the one before it stores.
  Value *Fits =
      B.CreateICmpULT(B.CreateSub(Stride, ConstantInt::get(Integer, 1)),
                      ConstantInt::get(Integer, APInt::getSignedMaxValue(Bits).udiv(Steps)));
  Value *Span = B.CreateMul(Stride, ConstantInt::get(Integer, Steps - 1));
  return B.CreateSelect(
      Fits,
      B.CreateBinaryIntrinsic(Shape.Signed ? Intrinsic::ssub_sat : Intrinsic::usub_sat,
                              B.CreateFreeze(Shape.Limit), Span),
      ConstantInt::get(Integer, Shape.Signed ? APInt::getSignedMinValue(Bits) : APInt(Bits, 0)));
}

/// Moves `Loads`, with the arithmetic of their addresses, ahead of the rest.
void putLoadsFirst(BasicBlock &Batch, const SmallPtrSetImpl<const Value *> &Loads) {
  SmallPtrSet<const Value *, 32> Late, Wanted;
  for (const Instruction &I : Batch)
    if (!isa<PHINode>(I) &&
        ((!Loads.contains(&I) && (I.mayReadFromMemory() || I.mayHaveSideEffects())) ||
         any_of(I.operand_values(), [&](const Value *V) { return Late.contains(V); })))
      Late.insert(&I);
  SmallVector<Instruction *> Early;
  for (Instruction &I : reverse(Batch))
    if (!isa<PHINode>(I) && (Wanted.contains(&I) || (Loads.contains(&I) && !Late.contains(&I)))) {
      Wanted.insert_range(I.operand_values());
      Early.push_back(&I);
    }
  for (Instruction *I : Early)
    I->moveBefore(Batch.getFirstNonPHIIt());
}

void addBatches(Loop &L, const Striding &Shape, unsigned Steps) {
  BasicBlock *Body = L.getHeader(), *Before = L.getLoopPreheader(), *Exit = L.getExitBlock();
  LLVMContext &Context = Body->getContext();
  BasicBlock *Batch = BasicBlock::Create(Context, "batch", Body->getParent(), Body);
  BasicBlock *After = BasicBlock::Create(Context, "", Body->getParent(), Body);
  IRBuilder<> B(Before->getTerminator());
  Value *Limit = batchLimit(B, Shape, Steps);
  const auto HasBatch = [&](Value *Counter) {
    return B.CreateICmp(Shape.Signed ? CmpInst::ICMP_SLT : CmpInst::ICMP_ULT, Counter, Limit);
  };
  B.CreateCondBr(HasBatch(Shape.Counter->getIncomingValueForBlock(Before)), Batch, Body);
  Before->getTerminator()->eraseFromParent();

  DenseMap<Value *, Value *> Now;
  const auto Current = [&](Value *V) { return Now.lookup_or(V, V); };
  const auto Carried = [&] {
    return to_vector(map_range(
        Body->phis(), [&](PHINode &Phi) { return Current(Phi.getIncomingValueForBlock(Body)); }));
  };
  const auto Clone = [&](Instruction &I) {
    Instruction *Copy = I.clone();
    for (Use &Operand : Copy->operands())
      Operand = Current(Operand);
    Copy->insertInto(B.GetInsertBlock(), B.GetInsertBlock()->end());
    return Copy;
  };
  // What an inlined call's `__restrict` promises holds only within its step.
  SmallVector<MDNode *> Scopes;
  identifyNoAliasScopesToClone(Body, Scopes);
  B.SetInsertPoint(Batch);
  SmallVector<Value *> Entering;
  SmallPtrSet<const Value *, 32> Loads;
  for (PHINode &Phi : Body->phis())
    Entering.push_back(B.CreatePHI(Phi.getType(), 2));
  for (unsigned Step = 0; Step < Steps; ++Step, Entering = Carried()) {
    for (const auto [Phi, Own] : zip_equal(Body->phis(), Entering))
      Now[&Phi] = Own;
    DenseMap<MDNode *, MDNode *> OwnScopes;
    cloneNoAliasScopes(Scopes, OwnScopes, "step", Context);
    for (Instruction &I :
         make_range(Body->getFirstNonPHIIt(), Body->getTerminator()->getIterator())) {
      Instruction *Copy = Clone(I);
      adaptNoAliasScopes(Copy, OwnScopes, Context);
      Now[&I] = Copy;
      if (canLoadEarly(I, *Shape.Counter, L))
        Loads.insert(Copy);
    }
  }
  putLoadsFirst(*Batch, Loads);
  BranchInst *Again = B.CreateCondBr(
      HasBatch(Current(Shape.Counter->getIncomingValueForBlock(Body))), Batch, After);

  // The loop's own test decides whether steps remain.
  B.SetInsertPoint(After);
  Clone(*Body->getTerminator())->setMetadata(LLVMContext::MD_loop, nullptr);
  for (const auto [Phi, Own, Leaving] : zip_equal(Body->phis(), Batch->phis(), Entering)) {
    Own.addIncoming(Phi.getIncomingValueForBlock(Before), Before);
    Own.addIncoming(Leaving, Batch);
    Phi.addIncoming(Leaving, After);
  }
  for (PHINode &Phi : Exit->phis())
    Phi.addIncoming(Current(Phi.getIncomingValueForBlock(Body)), After);
  Again->setMetadata(LLVMContext::MD_loop, closedToUnrolling(L));
  // At most one step is left.
  if (Steps == 2)
    L.setLoopID(closedToUnrolling(L));
}

void batchLoops(Function &Entry) {
  DominatorTree Tree(Entry);
  LoopInfo Loops(Tree);
  SmallVector<Loop *> Small;
  for (Loop *L : Loops.getLoopsInPreorder()) {
    if (L->getNumBlocks() != 1 || 2 * instructionsIn(*L) > LargestBatch)
      continue;
    simplifyLoop(L, &Tree, &Loops, nullptr, nullptr, nullptr, false);
    formLCSSA(*L, Tree, &Loops, nullptr);
    Small.push_back(L);
  }
  for (Loop *L : Small)
    if (const std::optional<Striding> Shape = stridingOf(*L))
      if (const unsigned Steps = stepsAtOnce(*L, *Shape); Steps > 1)
        addBatches(*L, *Shape, Steps);
}

} // namespace

void batchLoads(Module &M, Unit &U) {
  if (U.Options.OptLevel < 2)
    return;
  for (Function *Entry : usualEntries(M, U))
    batchLoops(*Entry);
}

} // namespace cxo
