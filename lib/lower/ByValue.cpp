// Makes the caller copy an argument that is passed in memory. A GPU would copy it twice, through
// its parameter space, and lose a large alignment on the way.
//
//   call @f(ptr byval(%T) %p)   =>   memcpy(%copy, %p); call @f(ptr %copy)
#include "ir/Marks.h"
#include "ir/Rewrite.h"
#include "pipeline/Passes.h"

using namespace llvm;

namespace cxo {

void lowerByValue(Module &M, Unit &) {
  for (CallBase *Call : instructionsOf<CallBase>(M)) {
    for (unsigned Index = 0; Index < Call->arg_size(); ++Index) {
      Call->removeParamAttr(Index, Attribute::StructRet);
      Type *Copied = Call->getAttributes().getParamByValType(Index);
      if (!Copied)
        continue;
      IRBuilder<> B(Call);
      const Align Alignment = Call->getParamAlign(Index).valueOrOne();
      AllocaInst *Copy = createSlot(B, Copied, Alignment);
      B.CreateLifetimeStart(Copy);
      B.CreateMemCpy(Copy, Alignment, Call->getArgOperand(Index), Alignment,
                     M.getDataLayout().getTypeAllocSize(Copied));
      Call->setArgOperand(Index, Copy);
      Call->removeParamAttr(Index, Attribute::ByVal);
      cast<CallInst>(Call)->setTailCall(false);
      B.SetInsertPoint(Call->getNextNode());
      B.CreateLifetimeEnd(Copy);
    }
  }
  for (Function &F : M) {
    if (F.hasFnAttribute(mark::Entry))
      continue;
    for (Argument &Arg : F.args()) {
      Arg.removeAttr(Attribute::StructRet);
      if (!Arg.hasByValAttr())
        continue;
      Arg.removeAttr(Attribute::ByVal);
      Arg.addAttr(Attribute::NoAlias);
      // A `pure` function may still change its own copy.
      F.removeFnAttr(Attribute::Memory);
      for (CallBase *Call : callsOf(&F))
        Call->removeFnAttr(Attribute::Memory);
    }
  }
}

} // namespace cxo
