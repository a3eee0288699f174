#include "compile/Hooks.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Module.h"
#include "llvm/Passes/PassBuilder.h"

using namespace llvm;

namespace cxo {
namespace {

struct HookPass : PassInfoMixin<HookPass> {
  explicit HookPass(ModuleHook Hook) : Hook(std::make_shared<ModuleHook>(std::move(Hook))) {}

  PreservedAnalyses run(Module &M, ModuleAnalysisManager &Analyses) const {
    if (!*Hook)
      return PreservedAnalyses::all();
    // The hook may delete functions that these describe.
    Analyses.invalidate(M, PreservedAnalyses::none());
    std::exchange(*Hook, nullptr)(M);
    return PreservedAnalyses::none();
  }
  static bool isRequired() { return true; }

  /// Shared, since some pipelines hold the pass twice.
  std::shared_ptr<ModuleHook> Hook;
};

} // namespace

std::function<void(PassBuilder &)> hookPipeline(ModuleHook First, ModuleHook Last) {
  return
      [Start = HookPass(std::move(First)), End = HookPass(std::move(Last))](PassBuilder &Builder) {
        Builder.registerPipelineStartEPCallback(
            [=](ModulePassManager &Passes, OptimizationLevel) { Passes.addPass(HookPass(Start)); });
        Builder.registerOptimizerLastEPCallback(
            [=](ModulePassManager &Passes, OptimizationLevel, ThinOrFullLTOPhase) {
              Passes.addPass(HookPass(End));
            });
      };
}

void liftUnrollBans(Module &M) {
  DenseMap<MDNode *, MDNode *> Lifted;
  for (Function &F : M)
    for (BasicBlock &Block : F)
      if (MDNode *Hints = Block.getTerminator()->getMetadata(LLVMContext::MD_loop)) {
        MDNode *&New = Lifted[Hints];
        if (!New)
          New = makePostTransformationMetadata(M.getContext(), Hints, {"llvm.loop.unroll.disable"},
                                               {});
        Block.getTerminator()->setMetadata(LLVMContext::MD_loop, New);
      }
}

void discardCode(Module &M) {
  for (Function &F : M) {
    if (F.isDeclaration())
      continue;
    const GlobalValue::LinkageTypes Linkage = F.getLinkage();
    F.deleteBody();
    F.setLinkage(Linkage);
    new UnreachableInst(M.getContext(), BasicBlock::Create(M.getContext(), "", &F));
  }
}

} // namespace cxo
