// Decides where a GPU kernel's struct parameters live. One that is only read stays in the launch's
// constant memory, even if its address is taken. One that is written becomes a local copy: `llc`
// would take any pointer loaded from it for an address in global memory.
//
//   k(ptr byval %read, ptr byval %written)
//   =>  k(ptr byval grid_constant %read, ptr byval %given) { memcpy(%written, %given); ... }
#include "ir/PointerFate.h"
#include "ir/Rewrite.h"
#include "pipeline/Passes.h"

#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/IntrinsicsNVPTX.h"

using namespace llvm;

namespace cxo {
namespace {

bool readsTensorMap(const Instruction &I) {
  const auto *Call = dyn_cast<CallBase>(&I);
  if (!Call || !Call->isInlineAsm())
    return Call && Call->getIntrinsicID() == Intrinsic::nvvm_isspacep_local;
  const StringRef Text = cast<InlineAsm>(Call->getCalledOperand())->getAsmString();
  return Text.contains(".bulk.tensor.") || Text.contains("prefetch.tensor");
}

/// Whether the variable that `Copy` fills from `Param` is never changed, so that it need not exist.
bool isNeedless(const MemCpyInst &Copy, const Argument &Param) {
  const DataLayout &Layout = Copy.getDataLayout();
  const auto *Slot = dyn_cast<AllocaInst>(Copy.getRawDest());
  const auto *Size = dyn_cast<ConstantInt>(Copy.getLength());
  APInt Offset(64, 0);
  if (!Slot || !Size || Copy.isVolatile() ||
      Slot->getAllocationSize(Layout) != TypeSize::getFixed(Size->getZExtValue()) ||
      Copy.getRawSource()->stripAndAccumulateConstantOffsets(Layout, Offset, true) != &Param ||
      commonAlignment(Param.getParamAlign().valueOrOne(), Offset.getZExtValue()) < Slot->getAlign())
    return false;
  return followPointer(*Slot,
                       [&](const Instruction &I) { return &I == &Copy || readsTensorMap(I); })
      .onlyRead();
}

/// The copy engine cannot read a tensor map in a local variable, such as a lambda's parameter.
void readInPlace(Argument &Param) {
  for (Instruction &I : instructions(Param.getParent())) {
    auto *Copy = dyn_cast<MemCpyInst>(&I);
    if (!Copy || !isNeedless(*Copy, Param))
      continue;
    auto *Slot = cast<AllocaInst>(Copy->getRawDest());
    APInt Offset(64, 0);
    Copy->getRawSource()->stripAndAccumulateConstantOffsets(Copy->getDataLayout(), Offset, true);
    Copy->eraseFromParent();
    for (User *Marker : make_early_inc_range(Slot->users()))
      if (isa<LifetimeIntrinsic>(Marker))
        cast<Instruction>(Marker)->eraseFromParent();
    IRBuilder<> B(Slot);
    replaceAndErase(*Slot, B.CreatePtrAdd(&Param, B.getInt(Offset)));
    return readInPlace(Param);
  }
}

} // namespace

void placeParameters(Module &M, Unit &U) {
  for (Function *Entry : entryPoints(M)) {
    for (auto [Param, Arg] : zip_first(U.kernelOf(*Entry).Info.Params, Entry->args())) {
      if (!Arg.hasByValAttr())
        continue;
      if (Param.InPlace)
        readInPlace(Arg);
      if (Param.InPlace || followPointer(Arg).onlyRead()) {
        Arg.addAttr(Attribute::get(M.getContext(), "nvvm.grid_constant"));
        continue;
      }
      IRBuilder<> B(&gatherSlots(*Entry));
      const Align Alignment = Arg.getParamAlign().valueOrOne();
      AllocaInst *Copy = createSlot(B, Arg.getParamByValType(), Alignment);
      Arg.replaceAllUsesWith(Copy);
      B.CreateMemCpy(Copy, Alignment, &Arg, Alignment, Param.Size);
      for (const Attribute::AttrKind Inferred : {Attribute::WriteOnly, Attribute::Initializes})
        Arg.removeAttr(Inferred);
      Entry->removeFnAttr(Attribute::Memory);
      forbidTailCalls(*Entry);
    }
  }
}

} // namespace cxo
