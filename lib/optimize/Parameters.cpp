// Decides where a GPU kernel's struct parameters live. One that is only read stays in the launch's
// constant memory, even if its address is taken. One that is written becomes a local copy: `llc`
// would take any pointer loaded from it for an address in global memory.
#include "ir/PointerFate.h"
#include "ir/Rewrite.h"
#include "pipeline/Passes.h"

using namespace llvm;

namespace cxo {

void placeParameters(Module &M, Unit &U) {
  for (Function *Entry : entryPoints(M)) {
    for (auto [Param, Arg] : zip_first(U.kernelOf(*Entry).Info.Params, Entry->args())) {
      if (!Arg.hasByValAttr())
        continue;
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
