// A GPU moves up to 16 bytes in one access, but only from an address that is a multiple of as many.
// Buffers are aligned, and parts of them need not be. A kernel that would gain gets a second copy
// of its body, which runs when its slices are aligned. All threads take the same copy.
//
//   x = a[4 * i]; y = a[4 * i + 1]; ...   =>   if (a is aligned) {x, y, ...} = one load; else ...
#include "ir/Arguments.h"
#include "ir/LlvmPasses.h"
#include "ir/Loops.h"
#include "ir/Marks.h"
#include "ir/Rewrite.h"
#include "pipeline/Passes.h"

#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace cxo {
namespace {

constexpr unsigned WidestLog2 = 4;

/// The address in one operand of an instruction.
struct Access {
  Instruction *I;
  unsigned Operand, Slice;
  /// From the slice's start.
  const SCEV *Offset;
  std::uint64_t Bytes;
  /// As it is, and as it would be in an aligned slice.
  Align Present, Possible;
};

SmallVector<Access> accessesOfSlices(Function &Entry, const KernelInfo &Info,
                                     ScalarEvolution &Values) {
  SmallVector<Access> Found;
  const auto Add = [&](Instruction &I, unsigned Operand, std::uint64_t Bytes, Align Present) {
    const SCEV *Address = Values.getSCEV(I.getOperand(Operand));
    const auto *Base = dyn_cast<SCEVUnknown>(Values.getPointerBase(Address));
    const std::optional<unsigned> Slice = Base ? sliceAt(*Base->getValue(), Info) : std::nullopt;
    if (!Slice || I.isVolatile() || I.isAtomic())
      return;
    const SCEV *Offset = Values.removePointerBase(Address);
    const Align Possible(1U << std::min(Values.getMinTrailingZeros(Offset), WidestLog2));
    Found.push_back({&I, Operand, *Slice, Offset, Bytes, Present, Possible});
  };
  for (Instruction &I : instructions(Entry)) {
    if (isa<LoadInst, StoreInst>(I))
      Add(I, isa<StoreInst>(I), Entry.getDataLayout().getTypeStoreSize(getLoadStoreType(&I)),
          getLoadStoreAlignment(&I));
    const auto *Bulk = dyn_cast<MemIntrinsic>(&I);
    if (const auto *Length = Bulk ? dyn_cast<ConstantInt>(Bulk->getLength()) : nullptr)
      for (const unsigned Operand : seq(isa<MemTransferInst>(I) ? 2 : 1))
        Add(I, Operand, Length->getZExtValue(), Bulk->getParamAlign(Operand).valueOrOne());
  }
  return Found;
}

/// The slices in which some access could be wider, or could join its neighbour.
std::set<unsigned> slicesThatGain(ArrayRef<Access> Accesses, ScalarEvolution &Values) {
  using Place = std::tuple<const BasicBlock *, unsigned, unsigned, const SCEV *>;
  const auto PlaceOf = [](const Access &A, const SCEV *Offset) {
    return Place{A.I->getParent(), A.I->getOpcode(), A.Slice, Offset};
  };
  DenseSet<Place> Places;
  for (const Access &A : Accesses)
    Places.insert(PlaceOf(A, A.Offset));
  std::set<unsigned> Gaining;
  for (const Access &A : Accesses) {
    const SCEV *End = Values.getAddExpr(A.Offset, Values.getConstant(A.Offset->getType(), A.Bytes));
    if (A.Possible > A.Present &&
        (A.Present < A.Bytes || (A.Possible > A.Bytes && Places.contains(PlaceOf(A, End)))))
      Gaining.insert(A.Slice);
  }
  return Gaining;
}

void setAlignment(Instruction &I, unsigned Operand, Align To) {
  if (auto *Bulk = dyn_cast<MemIntrinsic>(&I))
    return Operand == 0 ? Bulk->setDestAlignment(To)
                        : cast<MemTransferInst>(I).setSourceAlignment(To);
  setLoadStoreAlignment(&I, To);
}

/// Copies the body of `Entry`, for the launches in which all of `Slices` are aligned.
void addAlignedBody(Function &Entry, const KernelInfo &Info, const std::set<unsigned> &Slices,
                    ValueToValueMapTy &Copies) {
  BasicBlock &Fork = Entry.getEntryBlock();
  BasicBlock *Body = Fork.splitBasicBlock(&gatherSlots(Entry));
  SmallVector<BasicBlock *> Blocks;
  for (BasicBlock *Block : to_vector(make_pointer_range(drop_begin(Entry)))) {
    Blocks.push_back(CloneBasicBlock(Block, Copies, ".aligned", &Entry));
    Copies[Block] = Blocks.back();
  }
  remapInstructionsInBlocks(Blocks, Copies);

  IRBuilder<> B(Fork.getTerminator());
  Value *Bits = B.getInt64(0);
  for (const unsigned Index : Slices) {
    const KernelSlice &Slice = Info.Slices[Index];
    Argument *Param = Entry.getArg(Slice.Param);
    Bits = B.CreateOr(
        B.CreateAlignedLoad(B.getInt64Ty(),
                            B.CreateConstInBoundsGEP1_32(B.getInt8Ty(), Param, Slice.Offset),
                            commonAlignment(Param->getParamAlign().valueOrOne(), Slice.Offset)),
        Bits);
  }
  B.CreateCondBr(B.CreateIsNull(B.CreateAnd(Bits, (1U << WidestLog2) - 1)),
                 cast<BasicBlock>(Copies[Body]), Body);
  Fork.getTerminator()->eraseFromParent();
}

bool canBeCopied(const Function &F) {
  return none_of(instructions(F), [](const Instruction &I) {
    const auto *Call = dyn_cast<CallBase>(&I);
    return Call && Call->cannotDuplicate();
  });
}

bool version(Function &Entry, const KernelInfo &Info) {
  LoopAnalyses Known(Entry);
  const SmallVector<Access> Accesses = accessesOfSlices(Entry, Info, Known.Evolution);
  const std::set<unsigned> Gaining = slicesThatGain(Accesses, Known.Evolution);
  if (Gaining.empty() || !canBeCopied(Entry))
    return false;
  ValueToValueMapTy Copies;
  addAlignedBody(Entry, Info, Gaining, Copies);
  for (const Access &A : Accesses)
    if (Gaining.contains(A.Slice) && A.Possible > A.Present)
      setAlignment(*cast<Instruction>(Copies[A.I]), A.Operand, A.Possible);
  return true;
}

} // namespace

void versionForAlignment(Module &M, Unit &U) {
  if (U.Options.OptLevel == 0)
    return;
  bool Changed = false;
  for (Function *Entry : entryPoints(M))
    if (const KernelInfo &Info = U.kernelOf(*Entry).Info;
        !Entry->hasFnAttribute(mark::Foreign) && !Info.Slices.empty())
      Changed |= version(*Entry, Info);
  // `llc` would do this too, but only after the skip check has come between the loads.
  if (Changed)
    runLlvmPasses(M, U, "function(load-store-vectorizer)");
}

} // namespace cxo
