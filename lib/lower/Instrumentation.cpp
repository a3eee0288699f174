// Drops the sanitizer and coverage code that Clang itself writes into functions. What LLVM's passes
// add comes after extraction and never gets here.
//
//   br %ok, %next, %handler   =>   br %next
#include "ir/Rewrite.h"
#include "pipeline/Passes.h"

#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace cxo {
namespace {

void bypass(BasicBlock &Handler) {
  for (BasicBlock *Check : to_vector(predecessors(&Handler))) {
    auto *Branch = dyn_cast<BranchInst>(Check->getTerminator());
    if (!Branch || !Branch->isConditional())
      continue;
    Value *Condition = Branch->getCondition();
    Branch->setCondition(
        ConstantInt::getBool(Branch->getContext(), Branch->getSuccessor(0) != &Handler));
    ConstantFoldTerminator(Check);
    RecursivelyDeleteTriviallyDeadInstructions(Condition);
  }
}

} // namespace

void dropInstrumentation(Module &M, Unit &) {
  std::vector<BasicBlock *> Handlers;
  for (CallInst *Call : instructionsOf<CallInst>(M)) {
    const StringRef Name = calleeName(*Call);
    if (Name.starts_with("__ubsan_handle_") || Name == "llvm.ubsantrap") {
      Handlers.push_back(Call->getParent());
      Call->eraseFromParent();
    } else if (Name == "__asan_load_cxx_array_cookie") {
      replaceAndErase(*Call, IRBuilder<>(Call).CreateLoad(Call->getType(), Call->getArgOperand(0)));
    } else if (Name.starts_with("__cyg_profile_func_") || Name == "llvm.fake.use") {
      SmallVector<WeakTrackingVH> Operands(Call->args());
      Call->eraseFromParent();
      RecursivelyDeleteTriviallyDeadInstructionsPermissive(Operands);
    } else if (Call->getOperandBundle(LLVMContext::OB_kcfi)) {
      CallBase *Plain =
          CallBase::removeOperandBundle(Call, LLVMContext::OB_kcfi, Call->getIterator());
      replaceAndErase(*Call, Plain);
    } else if (Call->getType()->isVoidTy() &&
               (Name.starts_with("llvm.instrprof.") || Name.starts_with("__asan_") ||
                Name.starts_with("__sanitizer_") || Name.starts_with("__tsan_"))) {
      Call->eraseFromParent();
    }
  }
  for (BasicBlock *Handler : Handlers)
    bypass(*Handler);
}

} // namespace cxo
