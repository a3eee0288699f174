#include "Watch.h"

#include "BuildArguments.h"
#include "compile/Driver.h"
#include "support/Error.h"
#include "support/File.h"
#include "support/Path.h"
#include "support/Process.h"
#include "support/Suggest.h"
#include "toolchain/Toolchain.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace cxo {
namespace {

/// Passes everything on, and notes whether a kernel got past `extract`.
class KernelSpotter : public Observer {
public:
  explicit KernelSpotter(Observer &Next) : Next(Next) {
    WantsPasses = Next.WantsPasses;
    OnlyKernel = Next.OnlyKernel;
  }

  void stageFinished(const StageReport &Report) override {
    Lowered |= Report.Stage == "lower";
    Next.stageFinished(Report);
  }
  void passChanged(StringRef Stage, StringRef Target, StringRef Pass, StringRef Before,
                   StringRef After) override {
    Next.passChanged(Stage, Target, Pass, Before, After);
  }

  bool Lowered = false;

private:
  Observer &Next;
};

Error archive(const Step &Next) {
  Expected<std::string> Archiver = toolchain::archiver();
  if (!Archiver)
    return Archiver.takeError();
  std::vector<std::string> Command = {*Archiver, "qcsD", Next.Output};
  append_range(Command, Next.Inputs);
  Expected<ProcessResult> Result = runOnStderr(Command);
  if (!Result)
    return Result.takeError();
  return Result->succeeded() ? Error::success() : failure(*Archiver + " " + Result->describeEnd());
}

Error take(const Step &Next, Observer &Watcher) {
  if (Error Failure = makeFolders(sys::path::parent_path(Next.Output)))
    return Failure;
  if (Next.Kind == Step::Archive)
    return archive(Next);
  const int Status = runCompilerDriver(Next.compilerArguments(), &Watcher);
  return Status == 0 ? Error::success() : alreadyReported();
}

std::vector<const Step *> stepsToWatch(const Project &Opened, const Plan &Planned) {
  std::vector<const Step *> Steps = Planned.stepsFor(Opened.chosenOr(/*Tests=*/false));
  if (!Opened.ChosenSource.empty())
    for (const Step *Next : reverse(Steps))
      if (Next->Kind == Step::Compile &&
          realPath(absolutePath(Next->Subject, Opened.root())) == Opened.ChosenSource)
        return {Next};
  llvm::erase_if(Steps, [&](const Step *Next) {
    return Next->Kind == Step::Link && Next->Inputs.size() == 1 && Next->ForeignInputs.empty() &&
           none_of(Planned.Steps,
                   [&](const Step &S) { return is_contained(S.Inputs, Next->Output); });
  });
  return Steps;
}

} // namespace

Error watchBuild(Project Opened, const BuildOptions &Options, Observer &Watcher) {
  Expected<TempFolder> Scratch = TempFolder::create();
  if (!Scratch)
    return Scratch.takeError();
  Opened.TargetFolder = Scratch->path();
  Opened.InPlace = false;
  Expected<Plan> Planned = makePlan(Opened, Options);
  if (!Planned)
    return Planned.takeError();
  const std::vector<const Step *> Steps = stepsToWatch(Opened, *Planned);
  if (Steps.empty())
    return noTargets(Opened);

  const std::string Start = realPath(".");
  if (std::error_code Code = sys::fs::set_current_path(Opened.root()))
    return fileError("enter", Opened.root(), Code);
  scope_exit Return([&] { consumeError(errorCodeToError(sys::fs::set_current_path(Start))); });

  KernelSpotter Spotter(Watcher);
  for (const Step *Next : Steps) {
    if (Error Failure = take(*Next, Spotter))
      return Failure;
    for (const std::string &Name : std::exchange(Spotter.KernelsFound, {}))
      if (!is_contained(Watcher.KernelsFound, Name))
        Watcher.KernelsFound.push_back(Name);
  }
  if (!Watcher.OnlyKernel.empty() && !Spotter.Lowered)
    return usageError("there is no kernel named '" + Watcher.OnlyKernel + "'" +
                      suggest(Watcher.OnlyKernel, Watcher.KernelsFound, "the kernels"));
  return Error::success();
}

} // namespace cxo
