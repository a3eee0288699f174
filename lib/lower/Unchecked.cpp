// Leaves out bounds checks: all of them under --unchecked-indexing, or those of a kernel marked
// [[cxo::unchecked_indexing]] and of the functions that only such kernels reach. It runs again
// after inlining, for the code that they share with other kernels.
//
//   if (i >= a.size()) fault; x = a.data()[i];   =>   x = a.data()[i];
#include "ir/Checks.h"
#include "ir/Reach.h"
#include "ir/Rewrite.h"
#include "pipeline/Passes.h"

#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace cxo {
namespace {

void dropFrom(Function &F) {
  // A branch to `unreachable` would become an assumption, and those keep loops from unrolling.
  for (BasicBlock &Block : F)
    if (const std::optional<Check> Found = checkAt(Block); Found && isBoundsFault(*Found->Fault))
      Found->disarm();
  for (BasicBlock &Block : F)
    if (const auto Fault = find_if(Block, isBoundsFault); Fault != Block.end())
      changeToUnreachable(&*Fault);
}

} // namespace

void dropChecks(Module &M, Unit &U) {
  const std::vector<Function *> Entries = entryPoints(M);
  const auto OptsOut = [&](Function *Entry) {
    return U.Options.UncheckedIndexing || U.kernelOf(*Entry).Info.UncheckedIndexing;
  };
  if (none_of(Entries, OptsOut))
    return;
  ReferenceGraph Graph;
  DenseSet<const GlobalValue *> Checked;
  for (Function *Entry : make_filter_range(Entries, std::not_fn(OptsOut)))
    Checked.insert_range(Graph.reachableInLaunch(*Entry));
  for (Function &F : M)
    if (!Checked.contains(&F))
      dropFrom(F);
}

} // namespace cxo
