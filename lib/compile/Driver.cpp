// Clang's driver plans the jobs. cxo runs the compilations and the link its own way.
#include "compile/Driver.h"

#include "cache/Cache.h"
#include "compile/Flags.h"
#include "compile/ForeignInputs.h"
#include "compile/Frontend.h"
#include "compile/Heap.h"
#include "compile/JsonDiagnostics.h"
#include "compile/Linker.h"
#include "ir/Host.h"
#include "ir/LlvmPasses.h"
#include "pipeline/Pipeline.h"
#include "support/Console.h"
#include "support/Error.h"
#include "support/Message.h"
#include "support/Path.h"
#include "support/Timings.h"
#include "toolchain/Toolchain.h"

#include "clang/Basic/Diagnostic.h"
#include "clang/Driver/Compilation.h"
#include "clang/Driver/Driver.h"
#include "clang/Driver/Tool.h"
#include "clang/Driver/ToolChain.h"
#include "clang/Frontend/CompilerInvocation.h"
#include "clang/Frontend/TextDiagnosticPrinter.h"
#include "clang/Options/Options.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/VirtualFileSystem.h"
#include "llvm/Support/thread.h"

using namespace llvm;
using clang::driver::Command;
using clang::driver::Compilation;

namespace cxo {
namespace {

bool isCompilation(const Command &Job) {
  return !Job.getArguments().empty() && StringRef(Job.getArguments().front()) == "-cc1";
}

bool asksForGccOpenMp(const opt::ArgList &Args) {
  using namespace clang::options;
  return Args.hasFlag(OPT_fopenmp, OPT_fopenmp_EQ, OPT_fno_openmp, false) &&
         Args.getLastArgValue(OPT_fopenmp_EQ) == "libgomp";
}

class JobRunner {
public:
  JobRunner(Compilation &Plan, FrontendJob Settings, std::optional<EmitKind> Emit, bool Verbose)
      : Plan(Plan), Settings(std::move(Settings)), Emit(Emit), Verbose(Verbose),
        CompilationsLeft(count_if(Plan.getJobs(), isCompilation)) {}

  /// Goes on after a failure with the jobs that do not need its output.
  bool runAll() {
    StringSet<> Missing;
    bool Succeeded = true;
    for (Command &Job : Plan.getJobs()) {
      const bool Ready = none_of(Job.getInputInfos(), [&](const clang::driver::InputInfo &Input) {
        return Missing.contains(Input.getFilename());
      });
      if (Ready && run(Job))
        continue;
      Succeeded = false;
      Missing.insert_range(Job.getOutputFilenames());
      // A stale output must not pass for this run's.
      Plan.CleanupFileMap(Plan.getResultFiles(), cast<clang::driver::JobAction>(&Job.getSource()),
                          true);
    }
    return Succeeded;
  }

private:
  bool run(Command &Job) {
    const bool Links = Job.getCreator().isLinkJob() &&
                       Job.getSource().getKind() == clang::driver::Action::LinkJobClass;
    if (!isCompilation(Job) && !Links) {
      const Command *Failed = nullptr;
      return Plan.ExecuteCommand(Job, Failed) == 0;
    }
    if (Verbose)
      Job.Print(errs(), "\n", /*Quote=*/false);
    if (!Links) {
      Settings.Last = --CompilationsLeft == 0 && !Settings.Watcher;
      return runFrontend(ArrayRef(Job.getArguments()).drop_front(), Settings);
    }
    std::vector<std::string> Words = {Job.getExecutable()};
    append_range(Words, Job.getArguments());
    if (Emit)
      return reportError(runEmitter(Words, Plan.getDriver().getDiags(), *Emit,
                                    Settings.Options.Archs)) == 0;
    return reportError(
               runLinker(std::move(Words), Plan.getDriver().getDiags(), Settings.Watcher)) == 0;
  }

  Compilation &Plan;
  FrontendJob Settings;
  std::optional<EmitKind> Emit;
  bool Verbose;
  std::ptrdiff_t CompilationsLeft;
};

int drive(ArrayRef<std::string> Given, Observer *Watcher) {
  prepareHeap();
  const std::string Clang = toolchain::clangPath();
  BumpPtrAllocator Memory;
  SmallVector<const char *> Args = {Clang.c_str(), "--driver-mode=g++"};
  for (const std::string &Arg : Given)
    Args.push_back(Arg.c_str());
  if (Error Failure =
          cl::ExpansionContext(Memory, cl::TokenizeGNUCommandLine).expandResponseFiles(Args))
    return reportError(std::move(Failure));
  const auto Has = [&](StringRef Flag) { return hasOption(Args, Flag); };
  if (Has("--help") || Has("-h")) {
    outs() << CompilerHelp;
    return 0;
  }
  Expected<OwnFlags> Own = takeOwnFlags(Args);
  if (!Own)
    return reportError(Own.takeError());
  if (Error Failure = joinErrors(cache::checkSettings(), checkMessageFormat()))
    return reportError(std::move(Failure));
  std::unique_ptr<Timings> Times;
  if (Error Failure = Own->Timings ? Timings::start().moveInto(Times) : Error::success())
    return reportError(std::move(Failure));

  // The front end gets the default standard later, but modules need the driver to know it too.
  if (any_of(Args, [](StringRef Arg) { return Arg.starts_with("-fmodule-"); }))
    Args.insert(Args.begin() + 2, "-std=gnu++20");

  // A flag of the user's comes later, and wins.
  if (!environment("NO_COLOR").empty())
    Args.insert(Args.begin() + 2, "-fno-color-diagnostics");

  initialiseLlvm();
  const std::unique_ptr<clang::DiagnosticOptions> Style = clang::CreateAndPopulateDiagOpts(Args);
  clang::TextDiagnosticPrinter Printer(errs(), *Style);
  clang::DiagnosticsEngine Engine(clang::DiagnosticIDs::create(), *Style, &Printer,
                                  /*ShouldOwnClient=*/false);
  useMessageFormat(Engine, errs());
  ProcessWarningOptions(Engine, *Style, *vfs::getRealFileSystem(), /*ReportDiags=*/false);
  clang::driver::Driver Planner(Clang, host::Triple, Engine, "cxo c++");
  ForeignInputs Foreign;
  if (Expected<bool> HasMore = Foreign.compile(Planner, *Own, Args); !HasMore || !*HasMore)
    return reportError(HasMore.takeError());
  const std::unique_ptr<Compilation> Plan(Planner.BuildCompilation(Args));
  if (!Plan || Plan->containsError() || Engine.hasErrorOccurred())
    return 2;
  // Clang has printed its own, which must come first: Meson takes the first version for Clang's.
  if (Has("--version"))
    outs() << "cxo " CXO_VERSION "\n";
  if (Has("-###")) {
    Plan->getJobs().Print(errs(), "\n", /*Quote=*/true);
    return 0;
  }
  const Triple &Target = Plan->getDefaultToolChain().getTriple();
  if (Target.getArch() != Triple(host::Triple).getArch() || !Target.isOSLinux() || Target.isX32())
    return reportError(usageError("cxo compiles for x86-64 Linux, not for '" + Target.str() + "'"));
  const FrontendJob Settings = {Own->Device, Watcher, Own->LookupsFile,
                                asksForGccOpenMp(Plan->getArgs())};
  const bool Succeeded = JobRunner(*Plan, Settings, Own->Emit, Has("-v")).runAll();
  if (Times)
    Times->print();
  return Succeeded ? 0 : 1;
}

} // namespace

int runCompilerDriver(ArrayRef<std::string> Args, Observer *Watcher) {
  int Status = 0;
  thread(std::optional(CompilerStackBytes), [&] { Status = drive(Args, Watcher); }).join();
  return Status;
}

} // namespace cxo
