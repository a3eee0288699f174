// In a loop that loads an index, checks it and then uses it, each step waits twice for memory, and
// the check keeps the next step's loads from starting. This takes several steps at once: all their
// first loads, one test of all their checks, and then the rest. If the test fails, the loop as it
// was goes on from there, and finds the fault.
//
//   do { c = col[j]; check(c); s += x[c]; } while ((j += 32) < end);
//   =>  do { k = j + 32 < end ? j + 32 : j; c = col[j]; d = col[k]; test(c, d); ... } while (...);
//
// Such loops are often short, so there is no remainder: a step past the end repeats the one before
// it from the same state, which changes nothing.
#include "ir/Checks.h"
#include "ir/Loops.h"
#include "ir/Rewrite.h"
#include "ir/Unrolling.h"
#include "optimize/Variants.h"
#include "pipeline/Passes.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/Transforms/Utils/LoopSimplify.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;

namespace cxo {
namespace {

constexpr std::size_t LargestBody = 48, Steps = 4;

/// A loop whose blocks follow one another, with nothing but checks between them.
struct Gather {
  /// In order, without phis and terminators, but with the branches of the checks.
  SmallVector<Instruction *> Body;
  /// How many checks come before each of those.
  DenseMap<const Value *, unsigned> Stage;
  unsigned Checks = 0;
};

/// Whether running `I` twice with the same operands is the same as running it once.
bool canRepeat(const Instruction &I) {
  if (const auto *Store = dyn_cast<StoreInst>(&I))
    return Store->isSimple();
  if (const auto *Call = dyn_cast<CallBase>(&I); Call && Call->isConvergent())
    return false;
  return !isa<AllocaInst, PHINode>(I) && !I.mayHaveSideEffects() &&
         (!I.mayReadFromMemory() || I.hasMetadata(LLVMContext::MD_invariant_load) ||
          loadsLaunchConstant(I));
}

/// Whether the values that `V` has in later steps can be known without loading anything.
bool followsFromCounters(const Value *V, const Loop &L, SmallPtrSetImpl<const Value *> &Seen) {
  const auto *I = dyn_cast<Instruction>(V);
  if (!I || !L.contains(I) || !Seen.insert(I).second)
    return true;
  return (isa<PHINode>(I) || isMovable(*I)) &&
         all_of(I->operand_values(),
                [&](const Value *Operand) { return followsFromCounters(Operand, L, Seen); });
}

std::optional<Gather> gatherIn(const Loop &L) {
  Gather Found;
  bool Stores = false, Indexes = false;
  SmallPtrSet<const Value *, 16> Counted, Carried;
  const auto *End = dyn_cast<BranchInst>(L.getLoopLatch()->getTerminator());
  if (!End || !End->isConditional() || !L.isLoopExiting(End->getParent()) ||
      !followsFromCounters(End->getCondition(), L, Counted))
    return std::nullopt;
  for (const PHINode &Phi : L.getHeader()->phis())
    if (!followsFromCounters(&Phi, L, Counted = {}))
      Carried.insert(&Phi);

  BasicBlock *Block = L.getHeader();
  auto Start = Block->getFirstNonPHIIt();
  for (;; Start = Block->begin()) {
    for (Instruction &I : make_range(Start, Block->getTerminator()->getIterator())) {
      if (!canRepeat(I))
        return std::nullopt;
      if (any_of(I.operand_values(), [&](const Value *V) { return Carried.contains(V); }))
        Carried.insert(&I);
      // What is carried from step to step is known only after all the checks.
      if (Carried.contains(&I) && isa<LoadInst>(I))
        return std::nullopt;
      Stores |= isa<StoreInst>(I);
      Found.Body.push_back(&I);
      Found.Stage[&I] = Carried.contains(&I) || isa<StoreInst>(I) ? ~0U : Found.Checks;
    }
    if (Block == L.getLoopLatch())
      break;
    const std::optional<Check> Next = checkAt(*Block);
    if (!Next || Stores || Carried.contains(Next->Branch->getCondition()) ||
        !L.contains(Next->passing()))
      return std::nullopt;
    Indexes |= !followsFromCounters(Next->Branch->getCondition(), L, Counted = {});
    Found.Body.push_back(Next->Branch);
    Found.Stage[Next->Branch] = Found.Checks++;
    Block = Next->passing();
  }
  return Indexes ? std::optional(std::move(Found)) : std::nullopt;
}

class Batcher {
public:
  Batcher(Loop &L, const Gather &Shape)
      : L(L), Shape(Shape), Header(*L.getHeader()), Latch(*L.getLoopLatch()),
        End(*cast<BranchInst>(Latch.getTerminator())), B(Header.getContext()), Copies(Steps) {}

  void run() {
    BasicBlock *Before = L.getLoopPreheader(), *Start = newBlock();
    Before->getTerminator()->replaceSuccessorWith(&Header, Start);
    B.SetInsertPoint(Start);
    for (PHINode &Phi : Header.phis()) {
      PHINode *Own = B.CreatePHI(Phi.getType(), 2);
      Own->addIncoming(Phi.removeIncomingValue(Before, false), Before);
      Copies.front()[&Phi] = Own;
    }
    const unsigned Last = Copies.size() - 1;
    for (const unsigned Stage : seq(Shape.Checks + 1))
      writeStage(Stage);
    for (const unsigned Step : seq(Last + 1))
      for (Instruction *I : Shape.Body)
        if (isa<StoreInst>(I))
          inStep(I, Step);

    for (PHINode &Phi : Header.phis())
      cast<PHINode>(Copies.front()[&Phi])
          ->addIncoming(inStep(Phi.getIncomingValueForBlock(&Latch), Last), B.GetInsertBlock());
    for (PHINode &Phi : blockAfter(L)->phis())
      Phi.addIncoming(inStep(Phi.getIncomingValueForBlock(&Latch), Last), B.GetInsertBlock());
    auto *Again = cast<BranchInst>(inStep(&End, Last));
    Again->replaceSuccessorWith(&Header, Start);
    Again->setMetadata(LLVMContext::MD_loop, closedToUnrolling(L));
    L.setLoopID(closedToUnrolling(L));
  }

private:
  BasicBlock *newBlock() {
    return BasicBlock::Create(B.getContext(), "batch", Header.getParent(), &Header);
  }

  /// Writes `V` and what it needs, if that has not been done.
  Value *inStep(Value *V, unsigned Step) {
    auto *I = dyn_cast<Instruction>(V);
    if (!I || !L.contains(I))
      return V;
    if (Value *Known = Copies[Step].lookup(I))
      return Known;
    Value *Made = nullptr;
    if (auto *Phi = dyn_cast<PHINode>(I)) {
      Value *Moved = inStep(Phi->getIncomingValueForBlock(&Latch), Step - 1);
      Value *Same = inStep(Phi, Step - 1), *Condition = inStep(End.getCondition(), Step - 1);
      Made = End.getSuccessor(0) == &Header ? B.CreateSelect(Condition, Moved, Same)
                                            : B.CreateSelect(Condition, Same, Moved);
    } else {
      Instruction *Copy = I->clone();
      for (Use &Operand : Copy->operands())
        Operand = inStep(Operand, Step);
      Copy->insertInto(B.GetInsertBlock(), B.GetInsertBlock()->end());
      Made = Copy;
    }
    return Copies[Step][I] = Made;
  }

  void writeStage(unsigned Stage) {
    SmallVector<Value *> Passes;
    for (Instruction *I : Shape.Body)
      for (const unsigned Step : seq<unsigned>(Shape.Stage.at(I) == Stage ? Copies.size() : 0)) {
        if (isa<LoadInst>(I))
          inStep(I, Step);
        if (const auto *Branch = dyn_cast<BranchInst>(I)) {
          Value *Condition = inStep(Branch->getCondition(), Step);
          Passes.push_back(L.contains(Branch->getSuccessor(0)) ? Condition
                                                               : B.CreateNot(Condition));
        }
      }
    if (Passes.empty())
      return;
    for (PHINode &Phi : Header.phis())
      Phi.addIncoming(Copies.front()[&Phi], B.GetInsertBlock());
    BasicBlock *Next = newBlock();
    B.CreateCondBr(B.CreateAnd(Passes), Next, &Header,
                   MDBuilder(B.getContext()).createLikelyBranchWeights());
    B.SetInsertPoint(Next);
  }

  Loop &L;
  const Gather &Shape;
  BasicBlock &Header, &Latch;
  BranchInst &End;
  IRBuilder<> B;
  /// For each step, what the loop's instructions have become.
  SmallVector<DenseMap<Value *, Value *>> Copies;
};

} // namespace

void batchGathers(Module &M, Unit &U) {
  if (U.Options.OptLevel < 2)
    return;
  for (Function *Entry : usualEntries(M, U)) {
    DominatorTree Tree(*Entry);
    LoopInfo Loops(Tree);
    SmallVector<Loop *> Small;
    for (Loop *L : Loops.getLoopsInPreorder())
      if (L->isInnermost() && L->getNumBlocks() > 1 && instructionsIn(*L) <= LargestBody &&
          isOpenToUnrolling(*L) && L->getLoopLatch() && gatherIn(*L)) {
        simplifyLoop(L, &Tree, &Loops, nullptr, nullptr, nullptr, false);
        formLCSSA(*L, Tree, &Loops, nullptr);
        Small.push_back(L);
      }
    for (Loop *L : Small)
      if (const std::optional<Gather> Shape = gatherIn(*L); Shape && L->getLoopPreheader())
        Batcher(*L, *Shape).run();
  }
}

} // namespace cxo
