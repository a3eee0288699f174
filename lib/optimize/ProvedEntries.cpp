// A kernel that branches around its checks still pays for them, in registers and in code that
// cannot move. So it gets a second entry point without the checks that the host can test, and a
// launch that passes the tests runs that.
//
//   k: if (!proved && i >= n) fault; ...   =>   k: if (i >= n) fault; ...     k$proved: ...
#include "ir/Checks.h"
#include "ir/LlvmPasses.h"
#include "ir/Reach.h"
#include "ir/Rewrite.h"
#include "optimize/Variants.h"
#include "pipeline/Passes.h"

using namespace llvm;

namespace cxo {
namespace {

constexpr std::size_t LargestKernel = 3000, FileBudget = 20000;

SmallVector<Check> excusedChecks(Function &F) {
  SmallVector<Check> Found;
  for (BasicBlock &Block : F)
    if (const std::optional<Check> Each = checkAt(Block); Each && Each->excuse())
      Found.push_back(*Each);
  return Found;
}

/// `ptxas` compiles a function anew for each entry that may call it.
std::size_t sizeWithCallees(Function &Entry) {
  std::size_t Size = 0;
  for (const GlobalValue *G : ReferenceGraph().reachableInLaunch(Entry))
    if (const auto *F = dyn_cast<Function>(G); F && !isKeptForLater(*F))
      Size += F->getInstructionCount();
  return Size;
}

} // namespace

void addProvedEntries(Module &M, Unit &U) {
  VariantBudget Budget(FileBudget);
  for (Function *Entry : entryPoints(M)) {
    const SmallVector<Check> Checks = excusedChecks(*Entry);
    if (Checks.empty())
      continue;
    if (const std::size_t Size = sizeWithCallees(*Entry);
        Size > LargestKernel || !Budget.take(Size))
      continue;
    Function &Proved = addVariant(*Entry, U, "proved", {});
    for (const Check &Each : excusedChecks(Proved))
      Each.disarm();
    runLlvmSimplification(Proved, U);

    // With one excuse for all its checks, the kernel itself runs only when that is false.
    if (all_equal(map_range(Checks, [](const Check &Each) { return Each.excuse(); })))
      for (const Check &Each : Checks)
        Each.Branch->setCondition(Each.condition());
  }
}

} // namespace cxo
