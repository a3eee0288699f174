// `ptxas` fits a small kernel into 32 registers, if need be by waiting for each load before it
// starts the next. In a loop that sweeps through memory, each of those waits is a trip to memory,
// and a 7-point stencil takes 2.4 times as long. Given a limit, it uses what helps, up to that.
//
//   for (z...) c[i] = a[i - 1] + a[i + 1] + a[i - n] + ...;   =>   .maxnreg 64
#include "ir/Checks.h"
#include "ir/Unrolling.h"
#include "optimize/Variants.h"
#include "pipeline/Passes.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"

using namespace llvm;

namespace cxo {
namespace {

/// The most with which a block may still have 1,024 threads.
constexpr unsigned Limit = 64;
/// A kernel that keeps more between its blocks might spill under the limit.
constexpr std::uint64_t MostKept = 44;
constexpr std::size_t LargestKernel = 1000, FewestAddresses = 5;

/// An inner loop is likely to be short and to find its data in the cache. A loop that is closed to
/// unrolling is a remainder, or a batch that already has its loads first.
bool sweeps(const Loop *Outermost) {
  SmallPtrSet<const Value *, 16> Addresses;
  for (const Instruction &I : *Outermost->getHeader())
    if (isa<LoadInst>(I) && I.hasMetadata(LLVMContext::MD_invariant_load))
      Addresses.insert(I.getOperand(0)->stripInBoundsConstantOffsets());
  return Outermost->getNumBlocks() == 1 && isOpenToUnrolling(*Outermost) &&
         Addresses.size() >= FewestAddresses;
}

/// Threads that meet, and callees, have needs of their own.
bool isPlain(const Instruction &I) {
  const auto *Call = dyn_cast<CallBase>(&I);
  return !isa<AllocaInst>(I) &&
         (!Call || isFault(I) || (isa<IntrinsicInst>(I) && !Call->isConvergent()));
}

/// The most registers that hold values on entry to a block.
std::uint64_t mostKept(const Function &Entry) {
  DenseMap<const BasicBlock *, std::uint64_t> Kept;
  std::uint64_t Most = 0;
  for (const Instruction &I : instructions(Entry)) {
    if (I.use_empty() || loadsLaunchConstant(I))
      continue;
    SetVector<const BasicBlock *> Live;
    const auto Reach = [&](const BasicBlock *Block) {
      if (Block != I.getParent())
        Live.insert(Block);
    };
    for (const Use &Each : I.uses()) {
      const auto *Phi = dyn_cast<PHINode>(Each.getUser());
      Reach(Phi ? Phi->getIncomingBlock(Each) : cast<Instruction>(Each.getUser())->getParent());
    }
    for (unsigned Next = 0; Next < Live.size(); ++Next)
      for_each(predecessors(Live[Next]), Reach);
    if (isa<PHINode>(I))
      Live.insert(I.getParent());
    for (const BasicBlock *Block : Live)
      Most = std::max(Most, Kept[Block] += I.getDataLayout().getTypeStoreSize(I.getType()) / 4);
  }
  return Most;
}

} // namespace

void giveSweepsRegisters(Module &M, Unit &U) {
  if (U.Options.OptLevel < 2)
    return;
  for (Function *Entry : usualEntries(M, U))
    if (!Entry->hasFnAttribute("nvvm.maxntid") && !Entry->hasFnAttribute("nvvm.maxnreg") &&
        Entry->getInstructionCount() <= LargestKernel &&
        any_of(LoopInfo(DominatorTree(*Entry)), sweeps) && all_of(instructions(*Entry), isPlain) &&
        mostKept(*Entry) <= MostKept)
      Entry->addFnAttr("nvvm.maxnreg", std::to_string(Limit));
}

} // namespace cxo
