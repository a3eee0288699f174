// The entry point of `cxo` and `cxo++`.
#include "CommandLine.h"
#include "compile/AsLinker.h"
#include "compile/Driver.h"
#include "support/Console.h"
#include "support/File.h"
#include "support/Signals.h"

#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/PrettyStackTrace.h"

#include <string>
#include <vector>

using namespace cxo;

/// A result that did not arrive, on a full disk for example, is a failure.
static llvm::Error flushResults() {
  llvm::outs().flush();
  const std::error_code Code = llvm::outs().error();
  llvm::outs().clear_error();
  return Code ? fileError("write to", "stdout", Code) : llvm::Error::success();
}

int main(int Argc, char **Argv) {
  const sigset_t Ignored = ignoredSignals();
  llvm::InitLLVM Init(Argc, Argv);
  handleStopSignals(Ignored);
  llvm::setBugReportMsg("cxo crashed. This is a bug: please report it with the lines below.\n");
  const std::vector<std::string> Args(Argv + 1, Argv + Argc);

  // Build systems call the compiler once for each file, so nothing else is set up on its way.
  const llvm::StringRef Name = llvm::sys::path::filename(Argv[0]);
  if (Name.contains("++"))
    return runCompilerDriver(Args);
  if (isLinkerName(Name))
    return runAsLinker(Name, Args);
  if (!Args.empty() && Args.front() == "c++")
    return runCompilerDriver(llvm::ArrayRef(Args).drop_front());
  if (Args == std::vector<std::string>{"help", "c++"})
    return runCompilerDriver({"--help"});

  const SubcommandPtr Subcommands[] = {makeNew(),      makeBuild(), makeRun(),     makeTest(),
                                       makeSanitize(), makeDebug(), makeProfile(), makePipeline(),
                                       makeInspect(),  makeFmt(),   makeList(),    makeClean(),
                                       makeDoctor(),   makeSetup()};
  llvm::Error Outcome = dispatch(Subcommands, Args);
  return reportError(joinErrors(std::move(Outcome), flushResults()));
}
