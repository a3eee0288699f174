#include "ir/LlvmPasses.h"

#include "ir/Host.h"
#include "ir/LongDouble.h"
#include "ir/Marks.h"
#include "ir/Unit.h"
#include "ir/Unrolling.h"

#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"

#include <mutex>

using namespace llvm;

namespace cxo {
namespace {

struct FoldLongDoublePass : PassInfoMixin<FoldLongDoublePass> {
  static PreservedAnalyses run(Function &F, FunctionAnalysisManager &) {
    if (!foldLongDoubleCalls(F))
      return PreservedAnalyses::all();
    return PreservedAnalyses::allInSet<CFGAnalyses>();
  }
};

/// For a GPU, LLVM inlines eleven times as readily as for the host. That suits a kernel's helpers,
/// but a library's much-called functions would swell the code until `ptxas` took minutes. So a
/// function whose copies would add too much to each kernel is inlined only as the host would do it.
struct LimitInliningPass : PassInfoMixin<LimitInliningPass> {
  static constexpr std::size_t MostCopiedInstructions = 1000;
  static constexpr StringLiteral HostThreshold = "250";

  PreservedAnalyses run(Function &F, FunctionAnalysisManager &) const {
    if (!F.hasFnAttribute(mark::Doubtful) &&
        std::size_t{F.getInstructionCount()} * F.getNumUses() > MostCopiedInstructions * Kernels)
      F.addFnAttr("function-inline-threshold", HostThreshold);
    return PreservedAnalyses::all();
  }

  std::size_t Kernels = 1;
};

struct UnrollOverLocalsPass : PassInfoMixin<UnrollOverLocalsPass> {
  static PreservedAnalyses run(Loop &L, LoopAnalysisManager &, LoopStandardAnalysisResults &Known,
                               LPMUpdater &) {
    unrollOverLocals(L, Known.SE);
    return PreservedAnalyses::all();
  }
};

/// Loop pragmas are often meant for another target, and cxo's passes copy and split loops. So what
/// LLVM says of those that it has not followed is no use, and it would pass by -w and JSON.
struct IgnoreMissedHints : DiagnosticHandler {
  bool handleDiagnostics(const DiagnosticInfo &Said) override {
    return isa<DiagnosticInfoOptimizationFailure>(Said);
  }
};

void keepLocalsInRegisters(PassBuilder &Builder, const Unit &U) {
  if (U.Device.Gpu)
    Builder.registerLateLoopOptimizationsEPCallback(
        [](LoopPassManager &Late, OptimizationLevel) { Late.addPass(UnrollOverLocalsPass()); });
}

OptimizationLevel levelOf(const Unit &U) {
  const OptimizationLevel Levels[] = {OptimizationLevel::O0, OptimizationLevel::O1,
                                      OptimizationLevel::O2, OptimizationLevel::O3};
  return Levels[U.Options.OptLevel];
}

template <class Code> using BuildPasses = function_ref<void(PassBuilder &, PassManager<Code> &)>;

/// `Whole` is `M` or one of its functions.
template <class Code>
void run(Code &Whole, Module &M, const Unit &U, std::type_identity_t<BuildPasses<Code>> Build) {
  PipelineTuningOptions Tuning;
  // A GPU's lanes are its threads.
  Tuning.LoopVectorization = Tuning.LoopInterleaving = !U.Device.Gpu;
  Tuning.SLPVectorization = true;
  Tuning.CallGraphProfile = false;

  LoopAnalysisManager Loops;
  FunctionAnalysisManager Functions;
  CGSCCAnalysisManager Components;
  ModuleAnalysisManager Modules;
  PassBuilder Builder(U.Device.Machine, Tuning);
  // The device library has been linked, so the optimiser must not invent calls into it.
  TargetLibraryInfoImpl NoLibrary(M.getTargetTriple());
  NoLibrary.disableAllFunctions();
  Functions.registerPass([&] { return TargetLibraryAnalysis(NoLibrary); });
  Builder.registerModuleAnalyses(Modules);
  Builder.registerCGSCCAnalyses(Components);
  Builder.registerFunctionAnalyses(Functions);
  Builder.registerLoopAnalyses(Loops);
  Builder.crossRegisterProxies(Loops, Functions, Components, Modules);
  if (any_of(M, isLongDoubleHelper))
    Builder.registerPeepholeEPCallback([](FunctionPassManager &Passes, OptimizationLevel) {
      Passes.addPass(FoldLongDoublePass());
    });

  PassManager<Code> Passes;
  Build(Builder, Passes);
  std::unique_ptr<DiagnosticHandler> Usual = M.getContext().getDiagnosticHandler();
  M.getContext().setDiagnosticHandler(std::make_unique<IgnoreMissedHints>());
  if constexpr (std::is_same_v<Code, Module>)
    Passes.run(Whole, Modules);
  else
    Passes.run(Whole, Functions);
  M.getContext().setDiagnosticHandler(std::move(Usual));
}

} // namespace

void initialiseLlvm() {
  static std::once_flag Once;
  std::call_once(Once, [] {
    InitializeNativeTarget();
    InitializeNativeTargetAsmPrinter();
    InitializeNativeTargetAsmParser();
    LLVMInitializeNVPTXTargetInfo();
    LLVMInitializeNVPTXTarget();
    LLVMInitializeNVPTXTargetMC();
    // Otherwise each read of bitcode verifies the whole module, which takes longer than the read.
    if (cl::Option *Skip = cl::getRegisteredOptions().lookup("disable-auto-upgrade-debug-info"))
      static_cast<cl::opt<bool> *>(Skip)->setInitialValue(true);
  });
}

std::unique_ptr<TargetMachine> createMachine(std::optional<GpuArch> Gpu,
                                             const DeviceOptions &Options) {
  initialiseLlvm();
  const Triple Name(Gpu ? StringRef("nvptx64-nvidia-cuda") : StringRef(host::Triple));
  std::string Problem;
  const llvm::Target *Backend = TargetRegistry::lookupTarget(Name, Problem);
  if (!Backend)
    reportFatalUsageError(Twine(Problem));
  // Without it, `cxo::atomic_ref` of 16 bytes would need a library.
  const std::string CpuFeatures =
      Options.HostFeatures + (Options.HostFeatures.empty() ? "+cx16" : ",+cx16");
  TargetOptions Settings;
  Settings.UseInitArray = true;
  return std::unique_ptr<TargetMachine>(Backend->createTargetMachine(
      Name, Gpu ? Gpu->name() : Options.HostCpu,
      Gpu ? "+ptx" + std::to_string(Gpu->lowestPtxVersion()) : CpuFeatures, Settings, Reloc::PIC_,
      std::nullopt, CodeGenOptLevel::Aggressive));
}

void runLlvmPasses(Module &M, const Unit &U, StringRef Pipeline) {
  run(M, M, U, [&](PassBuilder &Builder, ModulePassManager &Passes) {
    if (Error Failure = Builder.parsePassPipeline(Passes, Pipeline))
      reportFatalInternalError(std::move(Failure));
  });
}

void runLlvmSimplification(Module &M, const Unit &U) {
  if (U.Options.OptLevel == 0)
    return runLlvmPasses(M, U, "default<O0>,function(lower-constant-intrinsics),globaldce");
  run(M, M, U, [&](PassBuilder &Builder, ModulePassManager &Passes) {
    if (U.Device.Gpu)
      Builder.registerScalarOptimizerLateEPCallback(
          [Kernels = entryPoints(M).size()](FunctionPassManager &Late, OptimizationLevel) {
            Late.addPass(LimitInliningPass{{}, Kernels});
          });
    keepLocalsInRegisters(Builder, U);
    Builder.invokePipelineStartEPCallbacks(Passes, levelOf(U));
    Passes.addPass(Builder.buildModuleSimplificationPipeline(levelOf(U), ThinOrFullLTOPhase::None));
  });
}

void runLlvmPasses(Function &F, const Unit &U, StringRef Pipeline) {
  run(F, *F.getParent(), U, [&](PassBuilder &Builder, FunctionPassManager &Passes) {
    if (Error Failure = Builder.parsePassPipeline(Passes, Pipeline))
      reportFatalInternalError(std::move(Failure));
  });
}

void runLlvmSimplification(Function &F, const Unit &U) {
  run(F, *F.getParent(), U, [&](PassBuilder &Builder, FunctionPassManager &Passes) {
    keepLocalsInRegisters(Builder, U);
    Passes = Builder.buildFunctionSimplificationPipeline(levelOf(U), ThinOrFullLTOPhase::None);
  });
}

void runLlvmOptimization(Module &M, const Unit &U) {
  if (U.Options.OptLevel == 0)
    return runLlvmPasses(M, U, "globaldce");
  run(M, M, U, [&](PassBuilder &Builder, ModulePassManager &Passes) {
    Passes.addPass(Builder.buildModuleOptimizationPipeline(levelOf(U), ThinOrFullLTOPhase::None));
  });
}

} // namespace cxo
