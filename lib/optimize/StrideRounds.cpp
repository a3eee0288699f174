// In a loop that is written for a GPU, neighbouring threads touch neighbouring memory, and one
// thread's steps lie far apart. The CPU device runs one thread after another, and so would fetch a
// line of cache for each element. This lets all threads take each step in turn.
//
//   for (x) { s = 0; for (i = x; i < n; i += stride) s += a[i]; f(s); }
//
//     =>   for (x) s[x] = 0;
//          for (r = 0; any thread is left; ++r) for (x that is left) s[x] += a[x + r * stride];
//          for (x) f(s[x]);
//
// While no thread has left, a round is a plain loop over all of them, which can be vectorised, and
// another that tests who goes on. After that it goes through a list, so that a few long-lived
// threads do not pay for the rest.
#include "ir/LlvmPasses.h"
#include "ir/Rewrite.h"
#include "optimize/ThreadParts.h"
#include "pipeline/Passes.h"

#include "llvm/Analysis/LoopIterator.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace cxo {
namespace {

constexpr unsigned CacheLineBytes = 64;
/// Each loop gets a copy of what follows it.
constexpr unsigned MostInstructions = 20000, MostDepth = 3;
/// A thread's place is a byte.
constexpr unsigned MostPlaces = 255;

/// What each step adds to `Phi` in all threads, or null. It goes by the next value, which LLVM
/// knows more often.
const SCEV *strideOf(ThreadLoop &Row, PHINode &Phi, const Loop &Steps) {
  ScalarEvolution &Evolution = Row.Evolution;
  if (!Evolution.isSCEVable(Phi.getType()))
    return nullptr;
  const auto *Next = dyn_cast<SCEVAddRecExpr>(
      Evolution.getSCEV(Phi.getIncomingValueForBlock(Steps.getLoopLatch())));
  if (!Next || Next->getLoop() != &Steps)
    return nullptr;
  const SCEV *Start = Evolution.getSCEV(Phi.getIncomingValueForBlock(Steps.getLoopPreheader()));
  const SCEV *Stride = Next->getStepRecurrence(Evolution);
  return Row.isUniform(Stride) && Evolution.getAddExpr(Start, Stride) == Next->getStart() ? Stride
                                                                                          : nullptr;
}

bool isShort(const SCEV *Stride) {
  return isa<SCEVConstant>(Stride) &&
         cast<SCEVConstant>(Stride)->getAPInt().abs().ult(CacheLineBytes);
}

/// Whether `I` is a load or store whose address goes with `Turns`, in strides for which `Holds`.
bool moves(ThreadLoop &Row, Instruction &I, const Loop &Turns,
           function_ref<bool(const SCEV *)> Holds) {
  Value *Pointer = getLoadStorePointerOperand(&I);
  return Pointer && SCEVExprContains(Row.Evolution.getSCEV(Pointer), [&](const SCEV *Term) {
           const auto *Counter = dyn_cast<SCEVAddRecExpr>(Term);
           return Counter && Counter->getLoop() == &Turns &&
                  Holds(Counter->getStepRecurrence(Row.Evolution));
         });
}

/// Whether threads that take `Steps` together would make better use of the cache or of vectors.
bool gains(ThreadLoop &Row, const Loop &Steps) {
  if (!Steps.isLoopSimplifyForm())
    return false;
  bool Strides = any_of(Steps.getHeader()->phis(), [&](PHINode &Phi) {
    const SCEV *Stride = strideOf(Row, Phi, Steps);
    return Stride && !isa<SCEVConstant>(Stride);
  });
  for (BasicBlock *Block : Steps.blocks())
    for (Instruction &I : *Block) {
      // Each thread goes through memory of its own.
      if (moves(Row, I, Steps, isShort) &&
          moves(Row, I, *Row.Threads, [](const SCEV *By) { return !isShort(By); }))
        return false;
      Strides |=
          moves(Row, I, Steps, [&](const SCEV *By) { return !isShort(By) && Row.isUniform(By); });
    }
  return Strides || any_of(Steps, [&](const Loop *Inner) { return gains(Row, *Inner); });
}

/// A loop that is taken in rounds, with the blocks at which its parts start and stop.
struct Rounds {
  BasicBlock *Enter, *Header, *Latch;
  SmallVector<Loop::Edge> Exits = {};
  /// Null for a value that is no counter.
  SmallVector<std::pair<PHINode *, Value *>> Strides = {};

  /// Null if threads may leave before the end of a step.
  BasicBlock *Test = nullptr;
  BasicBlock *Again = nullptr;
  ConstantInt *Place = nullptr;
  SmallVector<std::pair<BasicBlock *, ConstantInt *>> Resumes = {};
  /// How many threads are in the loop, and how many steps each has taken.
  AllocaInst *Inside = nullptr, *Round = nullptr;
  LoadInst *ThisRound = nullptr;
};

/// In the order in which a thread can reach them.
std::vector<Rounds> chooseLoops(ThreadLoop &Row) {
  std::vector<Rounds> Chosen;
  std::size_t Places = 0, Size = 0;
  LoopBlocksRPO Order(Row.Threads);
  Order.perform(&Row.Loops);
  for (BasicBlock *Block : Order) {
    Size += Block->size();
    const Loop *Steps = Row.Loops.getLoopFor(Block);
    if (Steps->getHeader() != Block || Steps->getParentLoop() != Row.Threads || !gains(Row, *Steps))
      continue;
    Rounds Found = {Steps->getLoopPreheader(), Block, Steps->getLoopLatch()};
    Steps->getExitEdges(Found.Exits);
    erase_if(Found.Exits, [](Loop::Edge Exit) { return endsInFault(*Exit.second); });
    const auto Branches = [](const BasicBlock *From) {
      return isa<BranchInst>(From->getTerminator());
    };
    if (Found.Exits.empty() || !all_of(make_first_range(Found.Exits), Branches) ||
        !Branches(Found.Latch))
      continue;
    for (PHINode &Phi : Block->phis()) {
      const SCEV *Stride = strideOf(Row, Phi, *Steps);
      Found.Strides.emplace_back(&Phi, Stride ? Row.expand(Stride) : nullptr);
    }
    Places += 1 + Found.Exits.size();
    Chosen.push_back(std::move(Found));
  }
  if (Places > MostPlaces || Size * Chosen.size() > MostInstructions)
    Chosen.clear();
  return Chosen;
}

class Interleaver {
public:
  explicit Interleaver(ThreadLoop &Row)
      : Parts(Row), B(Parts.B), Start(Row.Threads->getHeader()), Index(Parts.index()->getType()),
        Places(createThreadArray(B, B.getInt8Ty())), List(createThreadArray(B, Index)) {}

  void run(MutableArrayRef<Rounds> All) {
    for (Rounds &Steps : All) {
      Steps.Inside = createSlot(B, Index, Align(8));
      Steps.Round = createSlot(B, B.getInt64Ty(), Align(8));
      B.CreateStore(ConstantInt::get(Index, 0), Steps.Inside);
      B.CreateStore(B.getInt64(0), Steps.Round);
      replacePhis(Steps);
      addStops(Steps);
    }
    Parts.seal();
    B.CreateMemSet(Places, B.getInt8(0), Parts.count(), Places->getAlign());
    forEachThread([&](Value *Thread) { Parts.emit({{{Start, nullptr}}, nullptr, Stops}, Thread); });
    for (const Rounds &Steps : All) {
      emitIf(B, B.CreateIsNotNull(inside(Steps)), [&] {
        if (Steps.Test)
          emitFullRounds(Steps);
        emitIf(B, B.CreateIsNotNull(inside(Steps)), [&] { emitListedRounds(Steps); });
        forEachThread(
            [&](Value *Thread) { Parts.emit({Steps.Resumes, placeOf(Thread), Stops}, Thread); });
      });
    }
    Parts.finish();
  }

private:
  static void add(IRBuilderBase &At, AllocaInst *Counter, std::int64_t Amount) {
    Type *Number = Counter->getAllocatedType();
    At.CreateStore(
        At.CreateAdd(At.CreateLoad(Number, Counter), ConstantInt::getSigned(Number, Amount)),
        Counter);
  }

  Value *inside(const Rounds &Steps) { return B.CreateLoad(Index, Steps.Inside); }
  Value *placeOf(Value *Thread) {
    return B.CreateLoad(B.getInt8Ty(), ThreadParts::element(B, Places, Thread));
  }

  /// Counters follow from the round. What else the loop carries goes into arrays.
  void replacePhis(Rounds &Steps) {
    IRBuilder<> Top(Steps.Header, Steps.Header->getFirstInsertionPt());
    IRBuilder<> First(Steps.Enter->getTerminator()), Last(Steps.Latch->getTerminator());
    const auto Own = [&](IRBuilderBase &At, AllocaInst *Array) {
      return ThreadParts::element(At, Array, Parts.index());
    };
    Steps.ThisRound = Top.CreateLoad(Top.getInt64Ty(), Steps.Round);
    for (const auto [Phi, Stride] : Steps.Strides) {
      Value *Initial = Phi->getIncomingValueForBlock(Steps.Enter);
      if (Stride) {
        Value *Distance =
            Top.CreateMul(Top.CreateZExtOrTrunc(Steps.ThisRound, Stride->getType()), Stride);
        replaceAndErase(*Phi, Phi->getType()->isPointerTy() ? Top.CreatePtrAdd(Initial, Distance)
                                                            : Top.CreateAdd(Initial, Distance));
        continue;
      }
      AllocaInst *Array = createThreadArray(Top, Phi->getType());
      Value *Next = Phi->getIncomingValueForBlock(Steps.Latch);
      First.CreateStore(Initial, Own(First, Array));
      Last.CreateStore(Next, Own(Last, Array));
      // Only of a value from the step itself does the array hold what any later part reads.
      if (auto *Made = dyn_cast<Instruction>(Next);
          Made && leavesAtEnd(Steps) && Made->getParent() == Steps.Latch &&
          !(isa<PHINode>(Made) && Steps.Latch == Steps.Header))
        Parts.noteKept(*Made, *Array);
      replaceAndErase(*Phi, Top.CreateLoad(Phi->getType(), Own(Top, Array)));
    }
  }

  static bool leavesAtEnd(const Rounds &Steps) {
    return Steps.Exits.size() == 1 && Steps.Exits.front().first == Steps.Latch;
  }

  /// Ends a thread's turn after `Block`, at a new place.
  ConstantInt *stopAt(BasicBlock *Block, const Rounds &Steps, int Entering) {
    IRBuilder<> At(Block->getTerminator());
    ConstantInt *Place = At.getInt8(++LastPlace);
    At.CreateStore(Place, ThreadParts::element(At, Places, Parts.index()));
    add(At, Steps.Inside, Entering);
    Stops.insert(Block);
    return Place;
  }

  static BasicBlock *insertBetween(BasicBlock *From, BasicBlock *To) {
    BasicBlock *Middle = BasicBlock::Create(From->getContext(), "", From->getParent(), To);
    BranchInst::Create(To, Middle);
    From->getTerminator()->replaceSuccessorWith(To, Middle);
    To->replacePhiUsesWith(From, Middle);
    return Middle;
  }

  void addStops(Rounds &Steps) {
    Steps.Place = stopAt(Steps.Enter, Steps, 1);
    Stops.insert(Steps.Again = insertBetween(Steps.Latch, Steps.Header));
    for (const auto [From, To] : Steps.Exits) {
      BasicBlock *Leave = insertBetween(From, To);
      Steps.Resumes.emplace_back(insertBetween(Leave, To), stopAt(Leave, Steps, -1));
    }
    if (leavesAtEnd(Steps))
      Steps.Test = SplitBlock(Steps.Latch, Steps.Latch->getTerminator());
  }

  void forEachThread(function_ref<void(Value *)> Body) {
    markThreadLoop(emitCounted(B, Parts.count(), Body));
  }

  /// A guess at whether the threads go on after this round.
  Value *goesOn(const Rounds &Steps) {
    const auto &Test = *cast<BranchInst>(Steps.Test->getTerminator());
    if (!Parts.canPredict(*Test.getCondition(), *Steps.ThisRound))
      return B.getTrue();
    Value *First = Parts.predict(Test.getCondition(), ConstantInt::get(Index, 0), *Steps.ThisRound,
                                 B.CreateLoad(B.getInt64Ty(), Steps.Round));
    return B.CreateICmpEQ(B.CreateFreeze(First), B.getInt1(Test.getSuccessor(0) == Steps.Again));
  }

  /// Where the guess holds for all threads, `thread-guards` leaves nothing of the test.
  void emitTests(const Rounds &Steps, bool Guess) {
    MDBuilder Weights(B.getContext());
    Steps.Test->getTerminator()->setMetadata(LLVMContext::MD_prof,
                                             (*succ_begin(Steps.Test) == Steps.Again) == Guess
                                                 ? Weights.createLikelyBranchWeights()
                                                 : Weights.createUnlikelyBranchWeights());
    forEachThread([&](Value *Thread) {
      Parts.emit({{{Steps.Test, nullptr}}, nullptr, Stops, Steps.ThisRound}, Thread);
    });
  }

  void emitFullRounds(const Rounds &Steps) {
    const auto AllInside = [&] { return B.CreateICmpEQ(inside(Steps), Parts.count()); };
    emitWhile(B, AllInside, [&] {
      forEachThread([&](Value *Thread) {
        Parts.emit({{{Steps.Header, nullptr}}, nullptr, {Steps.Latch}}, Thread);
      });
      Value *Guess = goesOn(Steps);
      emitIf(B, B.CreateNot(Guess), [&] { emitTests(Steps, false); });
      emitIf(B, Guess, [&] { emitTests(Steps, true); });
      add(B, Steps.Round, 1);
    });
  }

  void emitListedRounds(const Rounds &Steps) {
    AllocaInst *Listed = createSlot(B, Index, Align(8));
    // Lists those of `Count` threads that are still in the loop after `Visit`, which names each.
    const auto Relist = [&](Value *Count, function_ref<Value *(Value *)> Visit) {
      B.CreateStore(ConstantInt::get(Index, 0), Listed);
      emitCounted(B, Count, [&](Value *Each) {
        Value *Thread = Visit(Each), *Size = B.CreateLoad(Index, Listed);
        B.CreateStore(Thread, ThreadParts::element(B, List, Size));
        Value *Stays = B.CreateICmpEQ(placeOf(Thread), Steps.Place);
        B.CreateStore(B.CreateAdd(Size, B.CreateZExt(Stays, Index)), Listed);
      });
    };
    Relist(Parts.count(), [](Value *Thread) { return Thread; });
    emitWhile(
        B, [&] { return B.CreateIsNotNull(inside(Steps)); },
        [&] {
          Relist(inside(Steps), [&](Value *Each) {
            Value *Thread = B.CreateLoad(Index, ThreadParts::element(B, List, Each));
            Parts.emit({{{Steps.Header, nullptr}}, nullptr, Stops}, Thread);
            return Thread;
          });
          add(B, Steps.Round, 1);
        });
  }

  ThreadParts Parts;
  IRBuilder<> &B;
  BasicBlock *Start;
  Type *Index;
  /// Where each thread is: 0 before any loop, and then in one or at one of its exits.
  AllocaInst *Places;
  AllocaInst *List;
  unsigned LastPlace = 0;
  SmallPtrSet<BasicBlock *, 8> Stops;
};

} // namespace

void takeStridesInRounds(Module &M, Unit &U) {
  // The sanitizer follows one thread at a time.
  if (U.Options.Sanitize)
    return;
  DenseSet<const Function *> Separated;
  // A step of an outer loop is itself a loop over threads, which may hold another.
  for (unsigned Depth = 0; Depth < MostDepth; ++Depth) {
    bool Changed = false;
    forEachThreadLoop(M, [&](ThreadLoop &Row) {
      if (Row.Threads->isInnermost() || !ThreadParts::canSplit(Row))
        return;
      const Function *F = Row.Threads->getHeader()->getParent();
      std::vector<Rounds> Chosen = chooseLoops(Row);
      if (Chosen.empty() || (!Separated.contains(F) && !separateLocals(Row)))
        return;
      Separated.insert(F);
      Interleaver(Row).run(Chosen);
      Changed = true;
    });
    if (!Changed)
      return;
    runLlvmPasses(M, U,
                  "function(sroa,early-cse<memssa>,instcombine<no-verify-fixpoint>,simplifycfg,"
                  "loop-mssa(licm,simple-loop-unswitch<nontrivial>),loop(indvars),simplifycfg)");
  }
}

} // namespace cxo
