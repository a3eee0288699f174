// Takes bounds checks out of loops. A test ahead of the loop chooses between a copy without them
// and one that keeps them, so the same inputs fault, in the same place.
//
//   for (k = 0; k < n; ++k) s += a[r + k];
//   =>  if (r to r + n - 1 are all within a) for (...) s += a.unchecked(r + k);
//       else                                 for (...) s += a[r + k];
//
// Threads that wait for one another must be in the same copy, so such a loop gets a test that
// covers the whole block. The checks that stay are what --remarks reports.
#include "ir/Checks.h"
#include "ir/LlvmPasses.h"
#include "ir/Loops.h"
#include "ir/Marks.h"
#include "ir/Reach.h"
#include "ir/Rewrite.h"
#include "ir/Source.h"
#include "ir/Unrolling.h"
#include "optimize/RangeTest.h"
#include "pipeline/Passes.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/LoopSimplify.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;

namespace cxo {
namespace {

constexpr std::size_t LargestCopy = 20000;

/// The faults whose checks are still in loops, and why.
using Leftovers = MapVector<const CallBase *, StringRef>;

/// On the CPU device, a wait names its site.
bool waits(const Instruction &I) {
  const auto *Call = dyn_cast<CallBase>(&I);
  return Call && (Call->isConvergent() || calleeName(I) == "__cxo_site");
}

SmallVector<Check> boundsChecksIn(ArrayRef<BasicBlock *> Blocks) {
  SmallVector<Check> Found;
  for (BasicBlock *Block : Blocks)
    if (const std::optional<Check> Each = checkAt(*Block);
        Each && isBoundsFault(*Each->Fault) && !isa<Constant>(Each->Branch->getCondition()))
      Found.push_back(*Each);
  return Found;
}

class CheckHoister {
public:
  CheckHoister(Function &F, Leftovers &Left) : F(F), Tree(F), Loops(Tree), Left(Left) {}

  /// Returns whether `F` has changed.
  bool run() {
    bool Changed = false;
    for (Loop *Outermost : to_vector(Loops)) {
      // The CPU device does better by taking such a loop's steps for all threads at once.
      if (boundsChecksIn(Outermost->getBlocks()).empty() ||
          (stridesOverCpuGrid(*Outermost) && none_of(instructions(F), waits)))
        continue;
      Changed = true;
      simplifyLoop(Outermost, &Tree, &Loops, nullptr, nullptr, nullptr, false);
      while (Outermost->getParentLoop())
        Outermost = Outermost->getParentLoop();
      formLCSSARecursively(*Outermost, Tree, &Loops, nullptr);
      for (Loop *Each : Outermost->getLoopsInPreorder())
        hoistFrom(*Each);
    }
    return Changed;
  }

private:
  /// Outer loops come first, so each check goes as far out as it can.
  void hoistFrom(Loop &L) {
    const bool Waits =
        any_of(L.blocks(), [](const BasicBlock *Block) { return any_of(*Block, waits); });
    const bool Copyable =
        L.getLoopPreheader() && L.isSafeToClone() && instructionsIn(L) <= LargestCopy;
    const SmallVector<Check> Checks = boundsChecksIn(L.getBlocks());
    if (!Copyable || Checks.empty()) {
      for (const Check &Each : Checks)
        keep(Each, L, "the loop is too large to copy");
      return;
    }

    // Tests in blocks of their own need few registers.
    BasicBlock *Gate = L.getLoopPreheader();
    TestSite Site(*Gate->getTerminator(), &L, Waits ? Scope::Block : Scope::Thread, Loops, Tree);
    extendPreheader(L);
    SmallVector<std::pair<BasicBlock *, Value *>> Tests;
    SmallVector<Check> Covered;
    SmallSetVector<Value *, 2> Excuses;
    for (const Check &Each : Checks) {
      RangeTest Test = buildRangeTest(Site, Each);
      if (!Test.Passes && !(Test.Passes = Each.excuse())) {
        keep(Each, L, Test.Obstacle);
        continue;
      }
      Covered.push_back(Each);
      if (isa<Constant>(Test.Passes))
        continue;
      Excuses.insert(Each.excuse());
      Tests.emplace_back(extendPreheader(L), Test.Passes);
    }
    if (!Tests.empty()) {
      BasicBlock *Fallback = addFallback(L);
      for (const auto &[Block, Test] : Tests)
        fork(*Block, Test, Block->getSingleSuccessor(), Fallback);
      // What the launch has proved needs no test.
      if (!Excuses.contains(nullptr))
        fork(*Gate, IRBuilder<>(Gate->getTerminator()).CreateAnd(Excuses.getArrayRef()),
             L.getLoopPreheader(), Gate->getSingleSuccessor());
      Tree.recalculate(F);
    }
    for (const Check &Each : Covered)
      Each.disarm();
  }

  void keep(const Check &Kept, const Loop &L, StringRef Why) {
    if (Loops.getLoopFor(Kept.Branch->getParent()) == &L)
      Left.try_emplace(Kept.Fault, Why);
  }

  /// Gives `L` an empty preheader, and returns the one before.
  BasicBlock *extendPreheader(Loop &L) {
    BasicBlock *Before = L.getLoopPreheader();
    SplitBlock(Before, Before->getTerminator(), &Tree, &Loops);
    return Before;
  }

  static void fork(BasicBlock &Block, Value *Likely, BasicBlock *Then, BasicBlock *Else) {
    IRBuilder<> B(Block.getTerminator());
    B.CreateCondBr(Likely, Then, Else, MDBuilder(B.getContext()).createLikelyBranchWeights());
    Block.getTerminator()->eraseFromParent();
  }

  /// Makes a copy of `L`, and returns its preheader.
  BasicBlock *addFallback(Loop &L) {
    const LoopCopy Fallback = copyLoop(L, *extendPreheader(L), ".checked", Loops, Tree);
    for (Loop *Each : Fallback.Body->getLoopsInPreorder())
      keepSmall(*Each);
    return Fallback.Preheader;
  }

  void keepSmall(Loop &L) {
    LLVMContext &Context = F.getContext();
    SmallVector<MDNode *> Hints;
    for (const StringRef Name : {StringRef(mark::Fallback), StringRef("llvm.loop.unroll.disable"),
                                 StringRef("llvm.loop.disable_nonforced")})
      Hints.push_back(MDNode::get(Context, MDString::get(Context, Name)));
    L.setLoopID(
        makePostTransformationMetadata(Context, L.getLoopID(), {"llvm.loop.unroll."}, Hints));
  }

  Function &F;
  DominatorTree Tree;
  LoopInfo Loops;
  Leftovers &Left;
};

/// Adds the checks of the functions that loops call, and of cycles that are no plain loops.
void addHidden(Module &M, Leftovers &Left) {
  GlobalSet Called;
  for (Function &F : M) {
    if (F.isDeclaration())
      continue;
    const DenseSet<const BasicBlock *> Looping = blocksInCycles(F);
    const LoopInfo Loops{DominatorTree(F)};
    for (BasicBlock &Block : F) {
      if (!Looping.contains(&Block))
        continue;
      for (Instruction &I : Block)
        if (auto *Call = dyn_cast<CallBase>(&I); Call && Call->getCalledFunction())
          Called.insert(Call->getCalledFunction());
      if (!Loops.getLoopFor(&Block))
        for (const Check &Each : boundsChecksIn(&Block))
          Left.try_emplace(Each.Fault, "the loop has more than one way in");
    }
  }
  for (GlobalValue *G : ReferenceGraph().reachableFrom(Called.getArrayRef()))
    if (auto *F = dyn_cast<Function>(G))
      for (const Check &Each : boundsChecksIn(to_vector(make_pointer_range(*F))))
        Left.try_emplace(Each.Fault,
                         "it is in a function that the loop calls, which is not inlined");
}

void report(Module &M, Unit &U, Leftovers &Left) {
  SmallVector<GlobalValue *> Strict;
  for (Function *Entry : entryPoints(M))
    if (U.kernelOf(*Entry).Info.NoChecksInLoops)
      Strict.push_back(Entry);
  if (Strict.empty() && !U.Options.Remarks)
    return;
  addHidden(M, Left);
  const GlobalSet Forbidden = ReferenceGraph().reachableFrom(Strict);
  const SourceMap Sources(M);
  for (const auto &[Fault, Why] : Left) {
    Diagnostic Found{Severity::Remark,
                     Sources.userPlace(*Fault),
                     ("a bounds check stays in this loop: " + Why).str(),
                     {}};
    if (Forbidden.contains(const_cast<Function *>(Fault->getFunction()))) {
      Found.Level = Severity::Error;
      Found.Notes.push_back({{},
                             "the kernel is marked [[cxo::no_checks_in_loops]]; if the index is "
                             "known to be in bounds, use 'unchecked' for this access"});
    }
    if (Found.Level == Severity::Error || U.Options.Remarks)
      U.report(std::move(Found));
  }
}

} // namespace

void hoistChecks(Module &M, Unit &U) {
  if (U.Options.OptLevel == 0)
    return;
  Leftovers Left;
  bool Changed = false;
  for (Function &F : M)
    if (!F.isDeclaration() && any_of(instructions(F), isBoundsFault))
      Changed |= CheckHoister(F, Left).run();
  // The CPU device has its say only if there is no GPU.
  if (U.Device.Gpu || !U.HasGpuCode)
    report(M, U, Left);
  if (Changed)
    runLlvmPasses(M, U,
                  "function(simplifycfg,early-cse,instcombine<no-verify-fixpoint>,"
                  "loop-mssa(licm),loop(indvars,loop-deletion))");
}

} // namespace cxo
