// Clang compiles the file as it always does. cxo joins LLVM's pipeline at two points: at its start,
// to part device code from host code, and at its end, to add the finished image.
#include "compile/Frontend.h"

#include "compile/CodeOrder.h"
#include "compile/CudaNames.h"
#include "compile/Diagnostics.h"
#include "compile/FileKernels.h"
#include "compile/GccOpenMp.h"
#include "compile/Hooks.h"
#include "compile/JsonDiagnostics.h"
#include "compile/Preamble.h"
#include "compile/PrefixMaps.h"
#include "compile/WatchedFiles.h"
#include "ir/LlvmPasses.h"
#include "parse/Parse.h"
#include "support/Console.h"
#include "support/Timings.h"
#include "support/Trace.h"
#include "toolchain/Toolchain.h"

#include "clang/CodeGen/CodeGenAction.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/TextDiagnosticBuffer.h"
#include "clang/FrontendTool/Utils.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/Support/BuryPointer.h"
#include "llvm/Support/CommandLine.h"

using namespace clang;

namespace cxo {
namespace {

std::vector<std::string> withDefaults(ArrayRef<const char *> Given) {
  // The user's own -D and -U come later, and win.
  std::vector<std::string> Args = {"-D__CXO__", "-isystem", toolchain::includeDir()};
  const auto *Language = llvm::find(Given, StringRef("-x"));
  if (Language + 1 < Given.end() && StringRef(Language[1]).starts_with("c++") &&
      llvm::none_of(Given, [](StringRef Arg) { return Arg.starts_with("-std="); }))
    Args.emplace_back("-std=gnu++20");
  llvm::append_range(Args, Given);
  return Args;
}

std::unique_ptr<CompilerInstance> makeCompiler(ArrayRef<std::string> Args,
                                               IntrusiveRefCntPtr<WatchedFiles> Files) {
  DiagnosticOptions Plain;
  TextDiagnosticBuffer Early;
  DiagnosticsEngine Engine(DiagnosticIDs::create(), Plain, &Early, /*ShouldOwnClient=*/false);
  auto Invocation = std::make_shared<CompilerInvocation>();
  const SmallVector<const char *> Words(
      llvm::map_range(Args, [](const std::string &Arg) { return Arg.c_str(); }));
  const bool Valid = CompilerInvocation::CreateFromArgs(*Invocation, Words, Engine,
                                                        toolchain::clangPath().c_str());
  auto Compiler = std::make_unique<CompilerInstance>(std::move(Invocation));
  Compiler->createVirtualFileSystem(std::move(Files), &Early);
  Compiler->createDiagnostics();
  useMessageFormat(Compiler->getDiagnostics(), llvm::errs());
  explainCudaNames(*Compiler);
  Early.FlushDiagnostics(Compiler->getDiagnostics());
  return Valid ? std::move(Compiler) : nullptr;
}

bool generatesCodeFromSource(const FrontendOptions &Options) {
  const Language From = Options.DashX.getLanguage();
  return (From == Language::CXX || From == Language::C ||
          Options.DashX.getFormat() == InputKind::Precompiled) &&
         Options.ASTMergeFiles.empty() && !Options.FixAndRecompile && !Options.EmitSymbolGraph &&
         !Options.UseClangIRPipeline &&
         llvm::is_contained(
             {frontend::EmitObj, frontend::EmitAssembly, frontend::EmitBC, frontend::EmitLLVM},
             Options.ProgramAction);
}

void applyLlvmArguments(const std::vector<std::string> &Given) {
  if (Given.empty())
    return;
  SmallVector<const char *> Args = {"cxo c++"};
  for (const std::string &Arg : Given)
    Args.push_back(Arg.c_str());
  llvm::cl::ParseCommandLineOptions(static_cast<int>(Args.size()), Args.data());
}

/// Stderr, held back until it is known that the compilation will not be repeated.
class HeldOutput : public raw_ostream {
public:
  HeldOutput() : raw_ostream(/*unbuffered=*/true) { enable_colors(true); }

  void release() {
    Released = true;
    llvm::errs() << std::exchange(Held, "");
  }
  bool isReleased() const { return Released; }

private:
  void write_impl(const char *Text, std::size_t Size) override {
    Written += Size;
    Held.append(Text, Size);
    if (Released)
      release();
  }
  std::uint64_t current_pos() const override { return Written; }

  std::string Held;
  std::uint64_t Written = 0;
  bool Released = false;
};

class FileCompilation {
public:
  FileCompilation(ArrayRef<std::string> Args, const FrontendJob &Job)
      : Args(Args), Job(Job), Files(llvm::makeIntrusiveRefCnt<WatchedFiles>()) {
    llvm::cl::ResetAllOptionOccurrences();
    Compiler = makeCompiler(Args, Files);
    if (Compiler && !Job.Last)
      Compiler->getFrontendOpts().DisableFree = Compiler->getCodeGenOpts().DisableFree = false;
  }
  FileCompilation(const FileCompilation &) = delete;
  FileCompilation &operator=(const FileCompilation &) = delete;
  ~FileCompilation() {
    if (Compiler && Compiler->getFrontendOpts().DisableFree)
      llvm::BuryPointer(std::move(Compiler));
  }

  /// Whether it succeeded. None, with nothing printed, if the file did not parse with a saved
  /// preamble: errors are always those of a plain compilation.
  std::optional<bool> run(bool WithPreamble) {
    if (!Compiler)
      return false;
    if (!generatesCodeFromSource(Compiler->getFrontendOpts()))
      return ExecuteCompilerInvocation(Compiler.get());
    FileKernels Kernels(file(), deviceOptions(), Compiler->getFrontendOpts().LLVMArgs, Job.Watcher);
    const bool Ordered = canOrderCode(*Compiler, Args);
    if (Ordered && WithPreamble)
      Leading = findPreamble(*Compiler, Args);
    if (Leading)
      Listener = usePreamble(*Leading, *Compiler, *Files, Output);
    if (!Listener) {
      Output.release();
      if (Leading)
        Listener = savePreamble(*Leading, *Compiler, *Files);
    }
    const bool Succeeded = compileWithKernels(Kernels, Ordered);
    if (!Output.isReleased())
      return std::nullopt;
    if (Listener && Listener->isAttempt())
      recordReuse(file(), "includes");
    return Succeeded && writeLookups();
  }

private:
  StringRef file() const { return Compiler->getFrontendOpts().Inputs.front().getFile(); }

  DeviceOptions deviceOptions() const {
    DeviceOptions Options = Job.Options;
    const TargetOptions &Host = Compiler->getTargetOpts();
    Options.HostCpu = Host.CPU;
    Options.HostFeatures = llvm::join(Host.FeaturesAsWritten, ",");
    Options.Fmad &= Compiler->getLangOpts().getDefaultFPContractMode() != LangOptions::FPM_Off;
    return Options;
  }

  bool compileWithKernels(FileKernels &Kernels, bool Ordered) {
    CodeGenOptions &CodeGen = Compiler->getCodeGenOpts();
    CodeGen.ClearASTBeforeBackend = false;
    CodeGen.DisableLLVMPasses = false;
    // It describes variables in a form that only the optimiser can use.
    if (Job.Options.Debug)
      CodeGen.setAssignmentTrackingMode(CodeGenOptions::AssignmentTrackingOpts::Disabled);
    const bool AddsLines = CodeGen.getDebugInfo() == llvm::codegenoptions::NoDebugInfo;
    if (AddsLines)
      CodeGen.setDebugInfo(llvm::codegenoptions::LocTrackingOnly);
    Compiler->LoadRequestedPlugins();
    applyLlvmArguments(Compiler->getFrontendOpts().LLVMArgs);
    std::unique_ptr<FrontendAction> Action =
        Ordered ? makeOrderedAction(*Compiler, Listener.get()) : CreateFrontendAction(*Compiler);
    DiagnosticsEngine &Engine = Compiler->getDiagnostics();
    if (!Action || Engine.hasErrorOccurred())
      return false;

    CodeGen.PassBuilderCallbacks.push_back(hookPipeline(
        [&](llvm::Module &M) {
          if (CodeGen.OptimizationLevel > 0 && !CodeGen.UnrollLoops)
            liftUnrollBans(M);
          annotateModule(M, *static_cast<CodeGenAction &>(*Action).getCodeGenerator(),
                         Compiler->getASTContext());
          if (Job.GccOpenMp)
            reportThrough(Engine, checkForGccOpenMp(M));
          if (Engine.hasErrorOccurred())
            return discardCode(M);
          Output.release();
          mapPrefixes(M, Compiler->getLangOpts());
          Kernels.start(M);
          // They were for kernels, and would only slow the host's passes; but gcov reads them.
          if (AddsLines && CodeGen.CoverageNotesFile.empty() && CodeGen.CoverageDataFile.empty())
            llvm::StripDebugInfo(M);
        },
        [&](llvm::Module &M) {
          reportThrough(Engine, Kernels.finish(M));
          if (Engine.hasErrorOccurred())
            discardCode(M);
        }));
    const bool Succeeded = Compiler->ExecuteAction(*Action);
    if (Succeeded)
      Kernels.objectWritten(Compiler->getFrontendOpts().OutputFile);
    if (Compiler->getFrontendOpts().DisableFree)
      llvm::BuryPointer(std::move(Action));
    return Succeeded;
  }

  bool writeLookups() const {
    if (Job.LookupsFile.empty())
      return true;
    return reportError(writeFile(Job.LookupsFile, Files->Seen.asFile())) == 0;
  }

  ArrayRef<std::string> Args;
  const FrontendJob &Job;
  IntrusiveRefCntPtr<WatchedFiles> Files;
  HeldOutput Output;
  std::optional<Preamble> Leading;
  std::unique_ptr<ParseListener> Listener;
  /// Last, since it refers to the others.
  std::unique_ptr<CompilerInstance> Compiler;
};

} // namespace

bool runFrontend(ArrayRef<const char *> Given, const FrontendJob &Job) {
  initialiseLlvm();
  registerAttributes();
  std::vector<std::string> Args = withDefaults(Given);
  if (Job.GccOpenMp)
    Args.emplace_back("-fopenmp");
  if (const std::optional<bool> Succeeded = FileCompilation(Args, Job).run(/*WithPreamble=*/true))
    return *Succeeded;
  trace("compiling again, without the saved leading includes");
  return FileCompilation(Args, Job).run(/*WithPreamble=*/false).value_or(false);
}

} // namespace cxo
