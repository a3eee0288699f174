// The entry point of `cxo` and `cxo++`.
#include "compile/Driver.h"
#include "support/Console.h"
#include "support/Error.h"

#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/PrettyStackTrace.h"

#include <string>
#include <vector>

using namespace cxo;

int main(int Argc, char **Argv) {
  llvm::InitLLVM Init(Argc, Argv);
  llvm::setBugReportMsg("cxo crashed. This is a bug: please report it with the lines below.\n");
  const std::vector<std::string> Args(Argv + 1, Argv + Argc);

  // Build systems call the compiler once for each file, so nothing else is set up on its way.
  if (llvm::sys::path::filename(Argv[0]).contains("++"))
    return runCompilerDriver(Args);
  if (!Args.empty() && Args.front() == "c++")
    return runCompilerDriver(llvm::ArrayRef(Args).drop_front());

  return reportError(usageError("expected a subcommand\nhelp: try 'cxo c++ FILE'"));
}
