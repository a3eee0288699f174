// A pass that calls the device library uses the operands' own types, while the definition has those
// of the host's ABI: `<16 x i8>` for `<2 x i64>`, `i16` for `i1`. The bits are the same.
//
//   call @f(<16 x i8> %v)   =>   call @f(<2 x i64> bitcast %v)
#include "ir/Marks.h"
#include "ir/Rewrite.h"
#include "ir/Source.h"
#include "pipeline/Passes.h"

using namespace llvm;

namespace cxo {

void mendMismatchedCalls(Module &M, Unit &) {
  for (CallInst *Call : instructionsOf<CallInst>(M)) {
    auto *Callee = dyn_cast<Function>(Call->getCalledOperand());
    if (!Callee || Callee->isDeclaration() || Callee->getFunctionType() == Call->getFunctionType())
      continue;
    if (Call->arg_size() != Callee->arg_size() ||
        (Callee->getReturnType()->isVoidTy() && !Call->use_empty())) {
      refuse(*Call,
             "this call does not match the definition of '" + readableName(Callee->getName()) + "'",
             "declare it the same way, and with the same -m flags, in every file");
      continue;
    }
    IRBuilder<> B(Call);
    SmallVector<Value *> Args;
    for (auto [Given, Wanted] : zip_equal(Call->args(), Callee->args()))
      Args.push_back(reinterpret(B, Given, Wanted.getType()));
    Value *Result = B.CreateCall(Callee, Args);
    replaceAndErase(*Call, Call->use_empty() ? nullptr : reinterpret(B, Result, Call->getType()));
  }
}

} // namespace cxo
