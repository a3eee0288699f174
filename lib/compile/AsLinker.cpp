#include "compile/AsLinker.h"

#include "cache/Cache.h"
#include "compile/Linker.h"
#include "pipeline/Pipeline.h"
#include "support/Console.h"
#include "support/Error.h"
#include "support/Path.h"
#include "support/Process.h"
#include "toolchain/Toolchain.h"

#include "clang/Basic/Diagnostic.h"
#include "clang/Basic/DiagnosticOptions.h"
#include "clang/Frontend/TextDiagnosticPrinter.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/thread.h"

using namespace llvm;

namespace cxo {
namespace {

/// GCC lists in COMPILER_PATH the folders where it would have looked next. Clang would have found
/// lld beside itself.
Expected<std::string> findRealLinker(StringRef Name) {
  const std::string Clang = toolchain::clangPath();
  for (const StringRef List :
       {environment("COMPILER_PATH"), environment("PATH"), sys::path::parent_path(Clang)})
    for (const StringRef Folder : split(List, ':'))
      if (const std::string Path = joinPath(Folder, Name);
          !Folder.empty() && sys::fs::can_execute(Path) && !isCxoAsLinker(Path))
        return Path;
  return failure("cannot find the linker '" + Name + "' on PATH\nhelp: install it");
}

Error link(StringRef Name, ArrayRef<std::string> Given) {
  Expected<std::string> Real = findRealLinker(Name);
  if (!Real)
    return Real.takeError();
  BumpPtrAllocator Memory;
  SmallVector<const char *> Args = {Real->c_str()};
  for (const std::string &Arg : Given)
    Args.push_back(Arg.c_str());
  if (Error Failure =
          cl::ExpansionContext(Memory, cl::TokenizeGNUCommandLine).expandResponseFiles(Args))
    return Failure;
  std::vector<std::string> Command(Args.begin(), Args.end());
  // Build systems ask linkers for their version and options.
  if (Command.size() <= 2)
    return replaceProcess(Command);
  if (Error Failure = cache::checkSettings())
    return Failure;

  clang::DiagnosticOptions Style;
  Style.ShowColors = wantsColor(errs());
  clang::TextDiagnosticPrinter Printer(errs(), Style);
  const clang::DiagnosticsEngine Engine(clang::DiagnosticIDs::create(), Style, &Printer,
                                        /*ShouldOwnClient=*/false);
  return runLinker(std::move(Command), Engine, nullptr);
}

} // namespace

bool isLinkerName(StringRef Name) { return Name == "ld" || Name.starts_with("ld."); }

int runAsLinker(StringRef Name, ArrayRef<std::string> Args) {
  int Status = 0;
  thread(std::optional(CompilerStackBytes), [&] { Status = reportError(link(Name, Args)); }).join();
  return Status;
}

} // namespace cxo
