// Defines `memcpy`, `memmove` and `memset` by LLVM's intrinsics, which each back end can expand.
// Clang calls them by name under -fno-builtin, and a program may take their address.
//
//   declare @memcpy   =>   define @memcpy { llvm.memcpy }
#include "ir/Rewrite.h"
#include "pipeline/Passes.h"

using namespace llvm;

namespace cxo {

void lowerMemoryCalls(Module &M, Unit &) {
  for (const StringRef Name : {"memcpy", "memmove", "memset"}) {
    Function *F = M.getFunction(Name);
    if (!F || !F->isDeclarationForLinker() || F->arg_size() != 3)
      continue;
    F->deleteBody();
    F->addFnAttr(Attribute::AlwaysInline);
    IRBuilder<> B(BasicBlock::Create(M.getContext(), "", F));
    Value *To = F->getArg(0);
    Value *From = F->getArg(1);
    Value *Bytes = F->getArg(2);
    if (Name == "memset")
      B.CreateMemSet(To, B.CreateTrunc(From, B.getInt8Ty()), Bytes, Align(1));
    else if (Name == "memcpy")
      B.CreateMemCpy(To, Align(1), From, Align(1), Bytes);
    else
      B.CreateMemMove(To, Align(1), From, Align(1), Bytes);
    B.CreateRet(To);
  }
}

} // namespace cxo
