// A check between two loads keeps the second from starting until the first is back, and keeps them
// from becoming one. So neighbouring checks give way to one quick test ahead of them all, in which
// indices that differ by constants share a comparison. If that fails, cold code repeats the checks
// themselves, each under its own conditions, and the thread either faults or goes on.
//
//   x = a[i]; if (c) x += a[i + 1];
//   =>  if (!(i < a.size() - 1)) { check(i); if (c) check(i + 1); }
//       x = a.unchecked(i); if (c) x += a.unchecked(i + 1);
//
// Checks that the launch may have proved need only that bit as their test.
//
// This runs after LLVM's passes, which would let the test take `nsw` from the addresses.
#include "ir/Checks.h"
#include "ir/LlvmPasses.h"
#include "ir/Marks.h"
#include "ir/Rewrite.h"
#include "pipeline/Passes.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/InstSimplifyFolder.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace cxo {
namespace {

constexpr unsigned MostBlocks = 256, DeepestExpression = 16, MostTerms = 6;
/// How many instructions a check that might not have run may bring forward.
constexpr unsigned MostSpeculated = 8;

/// Whether a thread that enters `Block` is sure to leave it, without waiting for others or letting
/// them go on. A fault ahead of a lock's release would leave them waiting for ever.
bool isPassable(const BasicBlock &Block) {
  return all_of(drop_end(Block), [](const Instruction &I) {
    const auto *Call = dyn_cast<CallBase>(&I);
    return isGuaranteedToTransferExecutionToSuccessor(&I) && !(I.isAtomic() && !isa<LoadInst>(I)) &&
           !(Call && (Call->isConvergent() || (Call->isInlineAsm() && Call->mayHaveSideEffects())));
  });
}

/// A check that `Terms` and `Offset` add up to less than `Size`.
struct Index {
  SmallVector<Value *, 4> Terms;
  std::int64_t Offset = 0;
  Value *Size = nullptr;
  Type *Width = nullptr;
  /// Whether a sum that is narrower than the size is extended with its sign.
  bool Signed = false;

  bool differsOnlyInOffset(const Index &Other) const {
    return Size == Other.Size && Width == Other.Width && Signed == Other.Signed &&
           std::is_permutation(Terms.begin(), Terms.end(), Other.Terms.begin(), Other.Terms.end());
  }
};

void addTerms(Value *V, Index &Sum, unsigned Depth = 0) {
  Value *X = nullptr, *Y = nullptr;
  if (const auto *Number = dyn_cast<ConstantInt>(V);
      Number && Number->getValue().isSignedIntN(24)) {
    Sum.Offset += Number->getSExtValue();
  } else if (Depth < MostTerms && match(V, m_AddLike(m_Value(X), m_Value(Y)))) {
    addTerms(X, Sum, Depth + 1);
    addTerms(Y, Sum, Depth + 1);
  } else {
    Sum.Terms.push_back(V);
  }
}

std::optional<Index> indexOf(const Check &C) {
  const auto *Compare = dyn_cast<ICmpInst>(C.condition());
  if (!Compare)
    return std::nullopt;
  CmpInst::Predicate Holds = C.Passes ? Compare->getPredicate() : Compare->getInversePredicate();
  Value *Left = Compare->getOperand(0), *Right = Compare->getOperand(1);
  if (Holds == CmpInst::ICMP_NE && match(Right, m_Zero()))
    Holds = CmpInst::ICMP_UGT;
  if (ICmpInst::isGT(Holds) || ICmpInst::isGE(Holds)) {
    Holds = CmpInst::getSwappedPredicate(Holds);
    std::swap(Left, Right);
  }
  if (const auto *Last = dyn_cast<ConstantInt>(Right);
      Holds == CmpInst::ICMP_ULE && Last && !Last->isMinusOne()) {
    Holds = CmpInst::ICMP_ULT;
    Right = ConstantInt::get(Last->getType(), Last->getValue() + 1);
  }
  Index Found;
  Found.Size = Right;
  Found.Signed = match(Left, m_SExtLike(m_Value()));
  if (isa<SExtInst, ZExtInst>(Left))
    Left = cast<Instruction>(Left)->getOperand(0);
  Found.Width = Left->getType();
  if (Holds != CmpInst::ICMP_ULT || !(Found.Width->isIntegerTy(32) || Found.Width->isIntegerTy(64)))
    return std::nullopt;
  addTerms(Left, Found);
  return Found;
}

/// The checks that can be made at the end of one block, the anchor.
class Merge {
public:
  Merge(BasicBlock &Anchor, DominatorTree &Tree, LoopInfo &Loops)
      : Anchor(Anchor), Tree(Tree), Loops(Loops),
        B(Anchor.getContext(), InstSimplifyFolder(Anchor.getDataLayout())) {}

  bool run() {
    explore();
    // Otherwise a later anchor will do, and fewer threads will pay.
    const auto AllBelow = [&](BasicBlock *Next) {
      return Next->getSinglePredecessor() && all_of(Checks, [&](const Check &C) {
               return Tree.dominates(Next, C.Branch->getParent());
             });
    };
    if (Checks.size() < 2 || any_of(successors(&Anchor), AllBelow))
      return false;

    B.SetInsertPoint(Anchor.getTerminator());
    Value *Quick = quickTest();
    BasicBlock *Rest = SplitBlock(&Anchor, Anchor.getTerminator(), &Tree, &Loops);
    BasicBlock *Cold = newBlock();
    B.SetInsertPoint(Anchor.getTerminator());
    B.Insert(BranchInst::Create(Rest, Cold, Quick))
        ->setMetadata(LLVMContext::MD_prof, MDBuilder(B.getContext()).createLikelyBranchWeights());
    Anchor.getTerminator()->eraseFromParent();
    B.SetInsertPoint(Cold);
    repeatChecks(*Rest);
    for (const Check &Each : Checks)
      Each.disarm();
    return true;
  }

private:
  /// A block that follows the anchor, with no loop and no wait between them.
  struct Visit {
    /// Halved at each choice and added up where ways meet. A block with the share of its dominator
    /// runs whenever that does.
    std::uint64_t Share = 0;
    unsigned Arrivals = 0;
    /// The block from which on this one is sure to run.
    BasicBlock *Head = nullptr;
    /// Whether the anchor can tell if this block will run.
    bool Predictable = true;
    Value *Runs = nullptr;
  };

  void explore() {
    Visits[&Anchor] = {std::uint64_t{1} << 62, 0, &Anchor, true, B.getTrue()};
    SmallVector<BasicBlock *> Ready = {&Anchor};
    for (unsigned Next = 0; Next < Ready.size() && Next < MostBlocks; ++Next) {
      BasicBlock *Block = Ready[Next];
      auto *Branch = dyn_cast<BranchInst>(Block->getTerminator());
      if (!Branch || (Block != &Anchor && !admit(*Block)))
        continue;
      Visit Here = Visits[Block];
      SmallVector<BasicBlock *, 2> Onward(successors(Block));
      if (const std::optional<Check> Found = checkAt(*Block)) {
        Onward = {Found->passing()};
        if (Here.Predictable && canMove(*Found, Here.Head != &Anchor))
          Checks.push_back(*Found);
      } else if (Branch->isConditional()) {
        if (Here.Share % 2 != 0 || Onward[0] == Onward[1])
          continue;
        Here.Share /= 2;
        Here.Predictable &= isKnowable(Branch->getCondition());
      }
      for (BasicBlock *After : Onward) {
        if (After == &Anchor)
          continue;
        Visit &There = Visits[After];
        There.Share += Here.Share;
        There.Predictable &= Here.Predictable;
        if (++There.Arrivals == pred_size(After))
          Ready.push_back(After);
      }
    }
  }

  bool admit(BasicBlock &Block) {
    if (Loops.getLoopFor(&Block) != Loops.getLoopFor(&Anchor) || !isPassable(Block))
      return false;
    const Visit Above = Visits.lookup(Tree.getNode(&Block)->getIDom()->getBlock());
    Visit &Here = Visits[&Block];
    Here.Head = Here.Share == Above.Share ? Above.Head : &Block;
    if (Here.Head != &Block)
      Here.Predictable = Visits.find(Here.Head)->second.Predictable;
    return true;
  }

  bool isAtAnchor(Value *V) const {
    const auto *I = dyn_cast<Instruction>(V);
    return !I || Tree.dominates(I->getParent(), &Anchor);
  }

  /// Whether the anchor could compute `V`.
  bool isKnowable(Value *V, unsigned Depth = 0) {
    if (isAtAnchor(V))
      return true;
    if (const auto Known = Knowable.find(V); Known != Knowable.end())
      return Known->second;
    auto *I = cast<Instruction>(V);
    const bool Result =
        Depth < DeepestExpression && isMovable(*I) && !isa<FreezeInst>(I) &&
        all_of(I->operand_values(), [&](Value *Operand) { return isKnowable(Operand, Depth + 1); });
    return Knowable[V] = Result;
  }

  /// Counts the instructions of `V` that no earlier check has needed.
  unsigned costOf(Value *V) {
    if (isAtAnchor(V) || !Counted.insert(V).second)
      return 0;
    unsigned Cost = 1;
    for (Value *Operand : cast<Instruction>(V)->operand_values())
      Cost += costOf(Operand);
    return Cost;
  }

  /// Faults that several checks share take their arguments from phis.
  static SmallVector<Value *> faultArguments(const Check &C) {
    SmallVector<Value *> Args(C.Fault->args());
    SmallVector<BasicBlock *> Way = {C.Branch->getParent(), C.failing()};
    while (Way.back() != C.Fault->getParent())
      Way.push_back(Way.back()->getSingleSuccessor());
    for (std::size_t At = Way.size() - 1; At > 0; --At)
      for (Value *&Arg : Args)
        Arg = Arg->DoPHITranslation(Way[At], Way[At - 1]);
    return Args;
  }

  bool canMove(const Check &C, bool Conditional) {
    Value *Condition = C.Branch->getCondition();
    return !isa<Constant>(Condition) && isKnowable(Condition) &&
           all_of(faultArguments(C), [&](Value *Arg) { return isKnowable(Arg); }) &&
           (C.excuse() || costOf(Condition) <= MostSpeculated || !Conditional);
  }

  /// Moves the computation of `V` to the anchor.
  Value *moved(Value *V) {
    if (isAtAnchor(V))
      return V;
    auto *I = cast<Instruction>(V);
    for (Value *Operand : I->operand_values())
      moved(Operand);
    I->moveBefore(Anchor.getTerminator()->getIterator());
    I->dropUBImplyingAttrsAndMetadata();
    return I;
  }

  /// Computes `V` again, in the cold code. What the two shared, `llc` could no longer fold into
  /// addresses, so extensions and comparisons are repeated and the rest is hidden behind `freeze`.
  Value *copied(Value *V) {
    if (Value *Known = Copies.lookup(V))
      return Known;
    if (isAtAnchor(V) && !isa<SExtInst, ZExtInst, ICmpInst>(V))
      return isa<Constant>(V) || !V->getType()->isIntegerTy()
                 ? V
                 : Copies[V] = B.Insert(new FreezeInst(V));
    Instruction *Copy = cast<Instruction>(V)->clone();
    Copy->dropUBImplyingAttrsAndMetadata();
    for (Use &Operand : Copy->operands())
      Operand = copied(Operand);
    return Copies[V] = B.Insert(Copy);
  }

  /// Whether all indices from `Least` to `Span` above it are below their size.
  Value *allWithin(const Index &Least, std::int64_t Span) {
    Value *Limit = moved(Least.Size);
    if (Limit->getType() != Least.Width) {
      // Below this, a narrow sum neither wraps nor turns negative.
      const unsigned Bits = Least.Width->getIntegerBitWidth();
      const std::uint64_t Most = Least.Signed ? maxIntN(Bits) : maxUIntN(Bits);
      Limit = B.CreateTrunc(
          B.CreateBinaryIntrinsic(Intrinsic::umin, Limit, ConstantInt::get(Limit->getType(), Most)),
          Least.Width);
    }
    Value *First = Constant::getNullValue(Least.Width);
    for (Value *Term : Least.Terms)
      First = B.CreateAdd(First, moved(Term));
    First = B.CreateAdd(First, ConstantInt::getSigned(Least.Width, Least.Offset));
    return B.CreateICmpULT(First, B.CreateBinaryIntrinsic(Intrinsic::usub_sat, Limit,
                                                          ConstantInt::get(Least.Width, Span)));
  }

  Value *quickTest() {
    struct Group {
      Check First;
      std::optional<Index> Least;
      std::int64_t Greatest;
      unsigned Members;
    };
    SmallVector<Group> Groups;
    SmallSetVector<Value *, 2> Excuses;
    for (const Check &Each : Checks) {
      if (Each.excuse()) {
        Excuses.insert(moved(Each.excuse()));
        continue;
      }
      const std::optional<Index> Own = indexOf(Each);
      auto *Same = find_if(Groups, [&](const Group &G) {
        return Own && G.Least && Own->differsOnlyInOffset(*G.Least);
      });
      if (Same == Groups.end()) {
        Groups.push_back({Each, Own, Own ? Own->Offset : 0, 1});
        continue;
      }
      Same->Least->Offset = std::min(Same->Least->Offset, Own->Offset);
      Same->Greatest = std::max(Same->Greatest, Own->Offset);
      ++Same->Members;
    }

    Value *All = Excuses.empty() ? B.getTrue() : B.CreateAnd(Excuses.getArrayRef());
    for (const Group &Each : Groups) {
      Value *Passes = nullptr;
      if (Each.Members > 1) {
        Passes = allWithin(*Each.Least, Each.Greatest - Each.Least->Offset);
      } else {
        Passes = moved(Each.First.condition());
        Passes = Each.First.Passes ? Passes : B.CreateNot(Passes);
      }
      // What only a skipped check would use may be poison.
      All = B.CreateAnd(All, B.CreateFreeze(Passes));
    }
    Exact = Groups.size() == Checks.size() && all_of(Checks, [&](const Check &C) {
              return Visits[C.Branch->getParent()].Head == &Anchor;
            });
    return All;
  }

  /// Whether `Block` will run, unless the thread faults first. `Rest` has the anchor's old branch.
  Value *runs(BasicBlock *Block, BasicBlock &Rest) {
    Block = Block == &Rest ? &Anchor : Visits[Block].Head;
    if (Value *Known = Visits[Block].Runs)
      return Known;
    Value *Any = B.getFalse();
    for (BasicBlock *Before : predecessors(Block)) {
      Value *Taken = runs(Before, Rest);
      if (auto *Branch = cast<BranchInst>(Before->getTerminator());
          Branch->isConditional() && !checkAt(*Before)) {
        Value *Condition = copied(Branch->getCondition());
        Taken = B.CreateLogicalAnd(
            Taken, Branch->getSuccessor(0) == Block ? Condition : B.CreateNot(Condition));
      }
      Any = B.CreateLogicalOr(Any, Taken);
    }
    return Visits[Block].Runs = Any;
  }

  BasicBlock *newBlock() { return BasicBlock::Create(B.getContext(), "", Anchor.getParent()); }

  void repeatChecks(BasicBlock &Rest) {
    for (const Check &Each : Checks) {
      B.SetCurrentDebugLocation(Each.Branch->getDebugLoc());
      Instruction *Fault = Each.Fault->clone();
      for (const auto [Place, Arg] : enumerate(faultArguments(Each)))
        Fault->setOperand(Place, copied(Arg));
      if (Exact && &Each == &Checks.back()) {
        B.Insert(Fault);
        B.CreateUnreachable();
        return;
      }
      Value *Runs = runs(Each.Branch->getParent(), Rest);
      Value *Condition = copied(Each.condition());
      BasicBlock *Failing = newBlock(), *Next = newBlock();
      B.CreateCondBr(B.CreateFreeze(B.CreateLogicalAnd(Runs, Each.Passes ? B.CreateNot(Condition)
                                                                         : Condition)),
                     Failing, Next, MDBuilder(B.getContext()).createUnlikelyBranchWeights());
      B.SetInsertPoint(Failing);
      B.Insert(Fault);
      B.CreateUnreachable();
      B.SetInsertPoint(Next);
    }
    B.CreateBr(&Rest);
  }

  BasicBlock &Anchor;
  DominatorTree &Tree;
  LoopInfo &Loops;
  IRBuilder<InstSimplifyFolder> B;
  DenseMap<BasicBlock *, Visit> Visits;
  SmallVector<Check> Checks;
  DenseMap<Value *, bool> Knowable;
  DenseSet<Value *> Counted;
  DenseMap<Value *, Value *> Copies;
  /// Whether the quick test fails only if a check does.
  bool Exact = false;
};

bool mergeIn(Function &F) {
  DominatorTree Tree(F);
  LoopInfo Loops(Tree);
  bool Changed = false;
  for (BasicBlock *Block : ReversePostOrderTraversal<Function *>(&F)) {
    const auto *Branch = dyn_cast<BranchInst>(Block->getTerminator());
    const Loop *Around = Loops.getLoopFor(Block);
    if (Branch && Branch->isConditional() && !isa<Constant>(Branch->getCondition()) &&
        !(Around && findOptionMDForLoop(Around, mark::Fallback)))
      Changed |= Merge(*Block, Tree, Loops).run();
  }
  return Changed;
}

} // namespace

void mergeChecks(Module &M, Unit &U) {
  if (U.Options.OptLevel == 0)
    return;
  bool Changed = false;
  for (Function &F : M)
    if (any_of(instructions(F), isFault))
      Changed |= mergeIn(F);
  dropExcuses(M);
  if (Changed)
    runLlvmPasses(M, U, "function(simplifycfg,dce)");
}

} // namespace cxo
