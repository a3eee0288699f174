#include "project/PkgConfig.h"

#include "support/Error.h"
#include "support/Path.h"
#include "support/Process.h"
#include "toolchain/Toolchain.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/StringSaver.h"

using namespace llvm;

namespace cxo {

static Expected<std::vector<std::string>> ask(const Located &Module, const char *Question) {
  Expected<std::string> Program = toolchain::pkgConfig();
  if (!Program)
    return Program.takeError();
  Expected<ProcessResult> Answer = runAndCapture({*Program, Question, Module.Text});
  if (!Answer)
    return Answer.takeError();
  if (!Answer->succeeded()) {
    StringRef Said = StringRef(Answer->Stderr).trim();
    StringRef LastLine = Said.substr(Said.rfind('\n') + 1);
    return failure(Module.Where + "pkg-config cannot provide '" + Module.Text +
                   "'\nnote: " + (Said.empty() ? "it " + Answer->describeEnd() : LastLine.str()) +
                   "\nhelp: install the library's development package, or add the folder of its " +
                   ".pc file to PKG_CONFIG_PATH");
  }
  BumpPtrAllocator Allocator;
  StringSaver Saver(Allocator);
  SmallVector<const char *> Words;
  cl::TokenizeGNUCommandLine(Answer->Stdout, Saver, Words);
  return std::vector<std::string>(Words.begin(), Words.end());
}

Expected<ModuleFlags> queryPkgConfig(const Located &Module) {
  std::vector<std::string> Compile, Link;
  if (Error Failure = ask(Module, "--cflags").moveInto(Compile))
    return Failure;
  if (Error Failure = ask(Module, "--libs").moveInto(Link))
    return Failure;

  // A relative PKG_CONFIG_PATH gives paths from our folder, and commands run in the project's.
  ModuleFlags Flags;
  for (StringRef Word : Compile) {
    if (Word.size() > 2 && Word.consume_front("-I"))
      append_values(Flags.Compile, "-isystem", absolutePath(Word));
    else
      Flags.Compile.push_back(Word.str());
  }
  for (StringRef Word : Link) {
    if (Word.size() > 2 && Word.consume_front("-L"))
      append_values(Flags.Link, "-L" + absolutePath(Word), "-Xlinker",
                    "-rpath=" + absolutePath(Word));
    else
      Flags.Link.push_back(Word.str());
  }
  return Flags;
}

} // namespace cxo
