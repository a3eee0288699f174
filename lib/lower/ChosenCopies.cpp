// Clang copies `c ? a[i] : local` by choosing between two addresses. That keeps the local variable
// in memory, and makes the load a generic one. This chooses between the members' values instead.
//
//   memcpy(%to, phi(%element, %local))   =>   x, y = chosen ? %local.x, .y : %element.x, .y;
//                                             %to.x = x; %to.y = y
#include "ir/Reach.h"
#include "ir/Rewrite.h"
#include "pipeline/Passes.h"

#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace cxo {
namespace {

constexpr std::uint64_t LargestCopy = 128;

struct Member {
  Type *Scalar;
  std::uint64_t Offset;
};

/// Null unless `Address` is that of a local variable or a constant, which any block can name.
Type *variableType(const Value &Address) {
  if (const auto *Slot = dyn_cast<AllocaInst>(&Address))
    return Slot->isStaticAlloca() ? Slot->getAllocatedType() : nullptr;
  const auto *Var = dyn_cast<GlobalVariable>(&Address);
  return Var && Var->isConstant() ? Var->getValueType() : nullptr;
}

/// Lists the scalars of `Whole` as if they had no gaps, and returns where they end.
std::uint64_t addMembers(Type *Whole, std::uint64_t Offset, const DataLayout &Layout,
                         SmallVectorImpl<Member> &Members) {
  if (Whole->isStructTy()) {
    for (Type *Each : Whole->subtypes())
      Offset = addMembers(Each, Offset, Layout, Members);
  } else if (Whole->isArrayTy()) {
    for (std::uint64_t Left = Whole->getArrayNumElements(); Left > 0; --Left)
      Offset = addMembers(Whole->getArrayElementType(), Offset, Layout, Members);
  } else if (Layout.typeSizeEqualsStoreSize(Whole)) {
    Members.push_back({Whole, Offset});
    Offset += Layout.getTypeStoreSize(Whole);
  }
  return Offset;
}

/// The reads stay where the copy was: the code since the choice may have changed either source.
void split(MemCpyInst &Copy, PHINode &Source, unsigned Named, ArrayRef<Member> Members) {
  IRBuilder<> B(&Source);
  PHINode *Chosen = B.CreatePHI(B.getInt1Ty(), 2);
  for (const unsigned Edge : {0, 1})
    Chosen->addIncoming(B.getInt1(Edge == Named), Source.getIncomingBlock(Edge));
  Value *Variable = Source.getIncomingValue(Named);
  Source.setIncomingValue(Named, PoisonValue::get(Source.getType()));

  Instruction *Then = nullptr;
  Instruction *Else = nullptr;
  SplitBlockAndInsertIfThenElse(Chosen, Copy.getIterator(), &Then, &Else);
  for (const Member &Each : Members) {
    const auto Address = [&](Value *Start, Instruction *Before) {
      B.SetInsertPoint(Before);
      return B.CreateInBoundsPtrAdd(Start, B.getInt64(Each.Offset));
    };
    const AAMDNodes Aliasing =
        Copy.getAAMetadata().adjustForAccess(Each.Offset, Each.Scalar, Copy.getDataLayout());
    PHINode *Result = PHINode::Create(Each.Scalar, 2, "", Copy.getParent()->begin());
    for (const auto &[Start, Arm] :
         {std::pair<Value *, Instruction *>(Variable, Then), {&Source, Else}}) {
      LoadInst *Load =
          B.CreateAlignedLoad(Each.Scalar, Address(Start, Arm),
                              commonAlignment(Copy.getSourceAlign().valueOrOne(), Each.Offset));
      Load->setAAMetadata(Aliasing);
      Result->addIncoming(Load, Arm->getParent());
    }
    B.CreateAlignedStore(Result, Address(Copy.getRawDest(), &Copy),
                         commonAlignment(Copy.getDestAlign().valueOrOne(), Each.Offset))
        ->setAAMetadata(Aliasing);
  }
  Copy.eraseFromParent();
}

} // namespace

void splitChosenCopies(Module &M, Unit &U) {
  if (U.Options.OptLevel == 0 || U.Options.Sanitize)
    return;
  // A tile holds a handle in place of its members.
  std::vector<GlobalValue *> TileKernels;
  for (Function *Entry : entryPoints(M))
    if (U.kernelOf(*Entry).Info.Tile)
      TileKernels.push_back(Entry);
  const GlobalSet InTileCode = ReferenceGraph().reachableFrom(TileKernels);
  const DataLayout &Layout = M.getDataLayout();
  for (MemCpyInst *Copy : instructionsOf<MemCpyInst>(M)) {
    auto *Source = dyn_cast<PHINode>(Copy->getRawSource());
    const auto *Length = dyn_cast<ConstantInt>(Copy->getLength());
    if (!Source || Source->getNumIncomingValues() != 2 || !Source->hasOneUse() ||
        Source->getIncomingBlock(0) == Source->getIncomingBlock(1) || Copy->isVolatile() ||
        !Length || Length->getZExtValue() > LargestCopy || InTileCode.contains(Copy->getFunction()))
      continue;
    const unsigned Named = variableType(*Source->getIncomingValue(0)) ? 0 : 1;
    Type *Whole = variableType(*Source->getIncomingValue(Named));
    const std::uint64_t Bytes = Length->getZExtValue();
    SmallVector<Member> Members;
    // A union may keep data in what is padding to its type.
    if (Whole && Layout.getTypeAllocSize(Whole) == Bytes &&
        addMembers(Whole, 0, Layout, Members) == Bytes)
      split(*Copy, *Source, Named, Members);
  }
}

} // namespace cxo
