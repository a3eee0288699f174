#include "pipeline/Stage.h"

#include "support/Path.h"
#include "support/Timings.h"

#include "llvm/IR/Module.h"
#include "llvm/IR/Verifier.h"

using namespace llvm;

namespace cxo {
namespace {

std::string textOf(const Module &M) {
  std::string Text;
  raw_string_ostream(Text) << M;
  return Text;
}

StringRef nameOf(PassFunction Run) {
  return find_if(AllPasses, [&](const Pass &Each) { return Each.Run == Run; })->Name;
}

} // namespace

bool isFollowed(const Observer *Watcher) { return Watcher != nullptr; }

void verify(const Module &M, StringRef Culprit) {
  if (verifyModule(M, &errs()))
    reportFatalInternalError("'" + Culprit + "' left invalid IR");
}

Stage::Stage(Observer *Watcher, StringRef File, StringRef Name, StringRef Target)
    : Watcher(Watcher), Report{Name, Target.str(), File.str(), 0, {}} {}

bool Stage::run(Module &M, Unit &U, std::initializer_list<PassFunction> Passes) {
  const bool Compares = Watcher && Watcher->WantsPasses;
  const bool Verifies = !environment("CXO_VERIFY").empty();
  std::string Before;
  const auto Compare = [&](PassFunction Ran) {
    const Stopwatch Aside;
    std::string After = textOf(M);
    if (Ran && After != Before)
      Watcher->passChanged(Report.Stage, Report.Target, nameOf(Ran), Before, After);
    Before = std::move(After);
    Untimed += Aside.seconds();
  };
  if (Compares)
    Compare(nullptr);
  for (const PassFunction Run : Passes) {
    Run(M, U);
    if (Verifies)
      verify(M, nameOf(Run));
    if (Compares)
      Compare(Run);
  }
  return !U.failed() && !U.Pending;
}

void Stage::show(StringRef Title, StringRef FileName, function_ref<std::string()> Content,
                 bool Binary) {
  if (!Watcher)
    return;
  const Stopwatch Aside;
  Report.Artifacts.push_back({Title.str(), FileName.str(), Content(), Binary});
  Untimed += Aside.seconds();
}

void Stage::show(const Module &M) {
  show("IR", "module.ll", [&] { return textOf(M); });
}

void Stage::finish() {
  Report.Seconds = Clock.seconds() - Untimed;
  recordTime(Report.File, Report.Stage, Report.Seconds);
  if (Watcher)
    Watcher->stageFinished(Report);
}

} // namespace cxo
