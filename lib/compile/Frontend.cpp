// Clang compiles the file as it always does. cxo joins LLVM's pipeline at two points: at its start,
// to part device code from host code, and at its end, to add the finished image.
#include "compile/Frontend.h"

#include "compile/Diagnostics.h"
#include "compile/FileKernels.h"
#include "compile/Hooks.h"
#include "ir/LlvmPasses.h"
#include "parse/Parse.h"
#include "toolchain/Toolchain.h"

#include "clang/CodeGen/CodeGenAction.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/TextDiagnosticBuffer.h"
#include "clang/FrontendTool/Utils.h"
#include "llvm/ADT/StringExtras.h"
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

std::unique_ptr<CompilerInstance> makeCompiler(ArrayRef<std::string> Args) {
  DiagnosticOptions Plain;
  TextDiagnosticBuffer Early;
  DiagnosticsEngine Engine(DiagnosticIDs::create(), Plain, &Early, /*ShouldOwnClient=*/false);
  auto Invocation = std::make_shared<CompilerInvocation>();
  const SmallVector<const char *> Words(
      llvm::map_range(Args, [](const std::string &Arg) { return Arg.c_str(); }));
  const bool Valid = CompilerInvocation::CreateFromArgs(*Invocation, Words, Engine,
                                                        toolchain::clangPath().c_str());
  auto Compiler = std::make_unique<CompilerInstance>(std::move(Invocation));
  Compiler->createVirtualFileSystem(llvm::vfs::getRealFileSystem(), &Early);
  Compiler->createDiagnostics();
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

bool compileWithKernels(CompilerInstance &Compiler, DeviceOptions Options, Observer *Watcher) {
  const TargetOptions &Host = Compiler.getTargetOpts();
  Options.HostCpu = Host.CPU;
  Options.HostFeatures = llvm::join(Host.FeaturesAsWritten, ",");
  Options.Fmad &= Compiler.getLangOpts().getDefaultFPContractMode() != LangOptions::FPM_Off;

  CodeGenOptions &CodeGen = Compiler.getCodeGenOpts();
  CodeGen.ClearASTBeforeBackend = false;
  CodeGen.DisableLLVMPasses = false;
  if (CodeGen.getDebugInfo() == llvm::codegenoptions::NoDebugInfo)
    CodeGen.setDebugInfo(llvm::codegenoptions::LocTrackingOnly);
  Compiler.LoadRequestedPlugins();
  applyLlvmArguments(Compiler.getFrontendOpts().LLVMArgs);
  std::unique_ptr<FrontendAction> Action = CreateFrontendAction(Compiler);
  if (!Action || Compiler.getDiagnostics().hasErrorOccurred())
    return false;

  FileKernels Kernels(Compiler.getFrontendOpts().Inputs.front().getFile(), std::move(Options),
                      Watcher);
  DiagnosticsEngine &Engine = Compiler.getDiagnostics();
  CodeGen.PassBuilderCallbacks.push_back(hookPipeline(
      [&](llvm::Module &M) {
        if (CodeGen.OptimizationLevel > 0 && !CodeGen.UnrollLoops)
          liftUnrollBans(M);
        annotateModule(M, *static_cast<CodeGenAction &>(*Action).getCodeGenerator(),
                       Compiler.getASTContext());
        if (Engine.hasErrorOccurred())
          discardCode(M);
        else
          Kernels.start(M);
      },
      [&](llvm::Module &M) {
        reportThrough(Engine, Kernels.finish(M));
        if (Engine.hasErrorOccurred())
          discardCode(M);
      }));
  const bool Succeeded = Compiler.ExecuteAction(*Action);
  if (Succeeded)
    Kernels.objectWritten(Compiler.getFrontendOpts().OutputFile);
  if (Compiler.getFrontendOpts().DisableFree)
    llvm::BuryPointer(std::move(Action));
  return Succeeded;
}

} // namespace

bool runFrontend(ArrayRef<const char *> Args, DeviceOptions Options, Observer *Watcher, bool Last) {
  initialiseLlvm();
  registerAttributes();
  llvm::cl::ResetAllOptionOccurrences();
  std::unique_ptr<CompilerInstance> Compiler = makeCompiler(withDefaults(Args));
  if (!Compiler)
    return false;
  if (!Last)
    Compiler->getFrontendOpts().DisableFree = Compiler->getCodeGenOpts().DisableFree = false;
  const bool Succeeded = generatesCodeFromSource(Compiler->getFrontendOpts())
                             ? compileWithKernels(*Compiler, std::move(Options), Watcher)
                             : ExecuteCompilerInvocation(Compiler.get());
  if (Compiler->getFrontendOpts().DisableFree)
    llvm::BuryPointer(std::move(Compiler));
  return Succeeded;
}

} // namespace cxo
