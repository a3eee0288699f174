#include "support/Diff.h"

#include "support/Error.h"
#include "support/File.h"
#include "support/Path.h"
#include "support/Process.h"

#include "llvm/Support/Program.h"

using namespace llvm;

namespace cxo {

Expected<std::string> unifiedDiff(StringRef Before, StringRef After) {
  ErrorOr<std::string> Program = sys::findProgramByName("diff");
  if (!Program)
    return failure("cannot find 'diff' on PATH\nhelp: install it: apt install diffutils");
  Expected<TempFolder> Scratch = TempFolder::create();
  if (!Scratch)
    return Scratch.takeError();
  const std::string Old = joinPath(Scratch->path(), "old"), New = joinPath(Scratch->path(), "new");
  if (Error Failure = writeFile(Old, Before))
    return Failure;
  if (Error Failure = writeFile(New, After))
    return Failure;

  Expected<ProcessResult> Result = runAndCapture({*Program, "-u", Old, New});
  if (!Result)
    return Result.takeError();
  // Status 1 says that they differ.
  if (Result->ExitCode > 1)
    return failure("'" + *Program + "' " + Result->describeEnd() + "\nnote: " + Result->Stderr);
  return StringRef(Result->Stdout).split('\n').second.split('\n').second.str();
}

} // namespace cxo
