// A thread that handles one element has too few loads in flight to keep the memory busy, and it
// repeats what the same thread of the next block computes. This adds variants in which each block
// does the work of several neighbours, in step. Threads keep their place in the block, so accesses
// stay as coalesced as they were, and barriers and shuffles keep their meaning.
//
//   i = ctaid * ntid + tid; c[i] = a[i];
//   =>  i = 2 * ctaid * ntid + tid; j = i + ntid; x = a[i]; y = a[j]; c[i] = x; c[j] = y;
//
// The blocks that the division leaves over come last in the grid, and run the kernel as it was.
#include "ir/Checks.h"
#include "ir/LlvmPasses.h"
#include "ir/Reach.h"
#include "ir/Rewrite.h"
#include "optimize/InStep.h"
#include "optimize/Variants.h"
#include "pipeline/Passes.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/IR/ReplaceConstant.h"
#include "llvm/Support/NVPTXAddrSpace.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace cxo {
namespace {

constexpr std::size_t LargestKernel = 600, FileBudget = 20000;
/// A kernel of up to this size, with no loop, spends its time waiting for memory.
constexpr std::size_t LargestStreaming = 250;
constexpr std::uint64_t MostSharedBytes = 48 * 1024;
/// This much shared memory does not limit how many blocks run at once.
constexpr std::uint64_t SureBytes = 16 * 1024;

Value *readRegister(IRBuilderBase &B, StringRef Register, unsigned Axis) {
  return B.CreateIntrinsic(Intrinsic::lookupIntrinsicID(registerName(Register, Axis)), {});
}

void replaceReads(ArrayRef<BasicBlock *> Blocks, StringRef Register, unsigned Axis, Value *With) {
  const std::string Name = registerName(Register, Axis);
  for (BasicBlock *Block : Blocks)
    for (Instruction &I : make_early_inc_range(*Block))
      if (calleeName(I) == Name)
        replaceAndErase(I, With);
}

/// A copy of the function that records a fault, which is told the block's index along `Axis`.
Function *toldOfBlock(Function &Fault, unsigned Axis) {
  const std::string Name = (Fault.getName() + "_" + Twine(Axis)).str();
  if (Function *Present = Fault.getParent()->getFunction(Name))
    return Present;
  ValueToValueMapTy Copies;
  Function *Told =
      appendParameters(*CloneFunction(&Fault, Copies), {Type::getInt32Ty(Fault.getContext())});
  Told->setName(Name);
  replaceReads(to_vector(make_pointer_range(*Told)), "ctaid", Axis,
               Told->getArg(Told->arg_size() - 1));
  return Told;
}

void passBlockToFaults(Function &Entry, unsigned Axis) {
  for (Instruction &I : make_early_inc_range(instructions(Entry))) {
    if (!isFault(I))
      continue;
    auto &Call = cast<CallBase>(I);
    IRBuilder<> B(&Call);
    Function *Told = toldOfBlock(*Call.getCalledFunction(), Axis);
    appendArguments(Call, Call.arg_size(), {readRegister(B, "ctaid", Axis)})
        ->setCalledFunction(Told);
  }
}

/// Gives `Entry` the form that `compareNeighbours` needs.
void normalise(Function &Entry) {
  removeUnreachableBlocks(Entry);
  SetVector<Constant *> Shared;
  for (GlobalVariable &Var : Entry.getParent()->globals())
    if (Var.getAddressSpace() == NVPTXAS::ADDRESS_SPACE_SHARED)
      Shared.insert(&Var);
  convertUsersOfConstantsToInstructions(Shared.getArrayRef(), &Entry);

  SmallVector<Instruction *> Returns;
  for (BasicBlock &Block : Entry)
    if (isa<ReturnInst>(Block.getTerminator()))
      Returns.push_back(Block.getTerminator());
  if (Returns.size() < 2)
    return;
  BasicBlock *Exit = BasicBlock::Create(Entry.getContext(), "", &Entry);
  ReturnInst::Create(Entry.getContext(), Exit);
  for (Instruction *Return : Returns) {
    IRBuilder<>(Return).CreateBr(Exit);
    Return->eraseFromParent();
  }
}

void merge(Function &Entry, unsigned Axis, unsigned Count, const Unit &U) {
  passBlockToFaults(Entry, Axis);
  // These must name a stack slot, and not a choice among the lanes' slots.
  for (Instruction &I : make_early_inc_range(instructions(Entry)))
    if (I.isLifetimeStartOrEnd())
      I.eraseFromParent();
  BasicBlock &Fork = Entry.getEntryBlock();
  BasicBlock *Body = Fork.splitBasicBlock(&gatherSlots(Entry));
  const SmallVector<BasicBlock *> Blocks(make_pointer_range(drop_begin(Entry)));
  const Neighbours Known = *compareNeighbours(Entry, Axis);

  IRBuilder<> B(Fork.getTerminator());
  Value *Tag = Entry.getArg(Entry.arg_size() - 1), *Own = readRegister(B, "ctaid", Axis);
  Value *Over = B.CreateTrunc(B.CreateLShr(Tag, abi::ProofShift), B.getInt32Ty());
  Value *Groups = B.CreateSub(readRegister(B, "nctaid", Axis), Over);
  Value *Grouped = B.CreateMul(Groups, B.getInt32(Count));
  replaceReads(Blocks, "nctaid", Axis, B.CreateAdd(Grouped, Over));
  SmallVector<Value *> Indices;
  for (const unsigned Lane : seq(Count))
    Indices.push_back(B.CreateAdd(B.CreateMul(Own, B.getInt32(Count), "", true, true),
                                  B.getInt32(Lane), "", true, true));
  BasicBlock *InStep = copyInStep(*Body, Known, Axis, Indices);
  B.CreateCondBr(B.CreateICmpULT(Own, Groups), InStep, Body);
  Fork.getTerminator()->eraseFromParent();

  B.SetInsertPoint(Body->begin());
  replaceReads(Blocks, "ctaid", Axis, B.CreateAdd(Grouped, B.CreateSub(Own, Groups)));
  removeUnreachableBlocks(Entry);
  runLlvmPasses(Entry, U, "loop(loop-unroll-full),instsimplify,early-cse,simplifycfg,adce");
}

std::uint64_t sharedBytes(const Neighbours &Known, unsigned Count) {
  std::uint64_t Bytes = 0;
  for (const GlobalVariable *Var : Known.Shared)
    Bytes += (Known.Differing.contains(Var) ? Count : 1) *
             (Var->getDataLayout().getTypeAllocSize(Var->getValueType()) +
              Var->getAlign().valueOrOne().value());
  return Bytes;
}

/// Whether a loop loads something that all the neighbours need.
bool sharesLoads(const Neighbours &Known, const DenseSet<const BasicBlock *> &Looping) {
  return any_of(Looping, [&](const BasicBlock *Block) {
    return any_of(*Block, [&](const Instruction &I) {
      return isa<LoadInst>(I) && !Known.Differing.contains(&I) && !loadsLaunchConstant(I);
    });
  });
}

/// Whether the loops only pass values between threads, as a reduction by halves does. Merged blocks
/// then share their barriers.
bool onlyExchanges(const DenseSet<const BasicBlock *> &Looping) {
  bool Meets = false;
  for (const BasicBlock *Block : Looping)
    for (const Instruction &I : *Block) {
      const Value *Pointer = getLoadStorePointerOperand(&I);
      if (Pointer && getUnderlyingObject(Pointer)->getType()->getPointerAddressSpace() !=
                         NVPTXAS::ADDRESS_SPACE_SHARED)
        return false;
      Meets |= calleeName(I).starts_with("llvm.nvvm.barrier.");
    }
  return Meets;
}

/// A short kernel with no loop over memory gains on any large grid. Whether another does depends on
/// its registers and the length of its loops, so the runtime finds out.
void addMerged(Function &Entry, Unit &U, VariantBudget &Budget) {
  const std::size_t Size = Entry.getInstructionCount();
  if (Size > LargestKernel || !hasIndependentBlocks(Entry))
    return;
  normalise(Entry);
  const DenseSet<const BasicBlock *> Looping = blocksInCycles(Entry);
  const bool Streams = Size <= LargestStreaming && (Looping.empty() || onlyExchanges(Looping));
  for (const unsigned Axis : {0, 1}) {
    const std::string Index = registerName("ctaid", Axis);
    if (none_of(instructions(Entry), [&](Instruction &I) { return calleeName(I) == Index; }))
      continue;
    const std::optional<Neighbours> Known = compareNeighbours(Entry, Axis);
    if (!Known || !(Streams || sharesLoads(*Known, Looping)))
      continue;
    for (const unsigned Count : {4, 2}) {
      if (sharedBytes(*Known, Count) > MostSharedBytes || !Budget.take(Size * (Count + 2)))
        continue;
      const bool Sure = Streams && (Looping.empty() || sharedBytes(*Known, Count) <= SureBytes);
      const Variant Described = {"", {}, Count, Axis, !Sure};
      merge(addVariant(Entry, U, "xy"[Axis] + std::to_string(Count), Described), Axis, Count, U);
      if (Streams)
        return;
    }
  }
}

} // namespace

void mergeBlocks(Module &M, Unit &U) {
  if (U.Options.OptLevel < 2)
    return;
  VariantBudget Budget(FileBudget);
  for (Function *Entry : usualEntries(M, U))
    if (U.kernelOf(*Entry).Info.Cluster[0] == 0)
      addMerged(*Entry, U, Budget);
}

} // namespace cxo
