#include "compile/Linker.h"

#include "compile/Diagnostics.h"
#include "compile/Observer.h"
#include "link/Emit.h"
#include "link/Link.h"
#include "support/Error.h"
#include "support/File.h"
#include "support/Path.h"
#include "support/Process.h"
#include "support/Timings.h"
#include "toolchain/Toolchain.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"

using namespace llvm;

namespace cxo {
namespace {

using Words = std::vector<std::string>;

/// After the user's inputs, whose initialisers must run first, and before the system's libraries.
Words::iterator endOfUserInputs(Words &Command) {
  for (const StringRef Library : {"-lstdc++", "-lc++"})
    if (const auto Found = find(reverse(Command), Library); Found != Command.rend())
      return std::prev(Found.base());
  return find_if(Command,
                 [](StringRef Arg) { return sys::path::filename(Arg).starts_with("crtend"); });
}

Error execute(Words Command, const TempFolder &Scratch) {
  const SmallVector<StringRef> Views(Command.begin(), Command.end());
  if (!sys::commandLineFitsWithinSystemLimits(Command.front(), Views)) {
    const std::string List = joinPath(Scratch.path(), "arguments");
    std::string Text;
    raw_string_ostream Out(Text);
    for (const std::string &Arg : drop_begin(Command)) {
      sys::printArg(Out, Arg, /*Quote=*/true);
      Out << '\n';
    }
    if (Error Failure = writeFile(List, Text))
      return Failure;
    Command = {Command.front(), "@" + List};
  }
  std::string Problem;
  // Its output is the user's: --version and --print-map write to stdout.
  const int Status =
      sys::ExecuteAndWait(Command.front(), SmallVector<StringRef>(Command.begin(), Command.end()),
                          std::nullopt, {}, 0, 0, &Problem);
  if (Status == 0)
    return Error::success();
  return failure(
      "the linker '" + Command.front() + "' " +
      (Status > 0 ? "exited with status " + std::to_string(Status) : "failed: " + Problem));
}

/// Where the linker is to list its inputs for Make, or empty.
std::string dependencyFileOf(ArrayRef<std::string> Command) {
  for (const auto &[Index, Arg] : enumerate(Command)) {
    const auto [Option, Value] = StringRef(Arg).split('=');
    if (Option == "--dependency-file" || Option == "-dependency-file")
      return Value.empty() && Index + 1 < Command.size() ? Command[Index + 1] : Value.str();
  }
  return "";
}

/// A prerequisite that is gone would make every build link again.
Error forgetDependencies(StringRef RuleFile, ArrayRef<std::string> Paths) {
  if (Paths.empty() || !sys::fs::is_regular_file(RuleFile))
    return Error::success();
  Expected<std::string> Rules = readFile(RuleFile);
  if (!Rules)
    return Rules.takeError();
  for (const std::string &Path : Paths)
    for (const std::string &Mention : {Path + ":", Path})
      if (const std::size_t At = Rules->find(Mention); At != std::string::npos)
        Rules->erase(At, Mention.size());
  return writeFile(RuleFile, *Rules);
}

Error executeAtomically(Words Command, const TempFolder &Scratch) {
  const auto Flag = std::find(Command.begin(), Command.end() - 1, "-o");
  // A dependency file names the output, and a device or a pipe cannot be replaced.
  if (Flag == Command.end() - 1 || !dependencyFileOf(Command).empty() ||
      (sys::fs::exists(Flag[1]) && !sys::fs::is_regular_file(Flag[1])))
    return execute(std::move(Command), Scratch);

  // The same name in a new folder, since a library without a soname records its own.
  const std::string Output = std::move(Flag[1]);
  // LLVM's unique names would replace each '%' in the path.
  std::string Folder = joinPath(sys::path::parent_path(absolutePath(Output)), ".cxo-link-XXXXXX");
  if (!::mkdtemp(Folder.data()))
    return fileError("write", Output, errnoAsErrorCode());
  const scope_exit Clean([&] { consumeError(removeTree(Folder)); });
  const std::string Draft = Flag[1] = joinPath(Folder, sys::path::filename(Output));
  if (Error Failure = execute(std::move(Command), Scratch))
    return Failure;
  if (const std::error_code Code =
          sys::fs::exists(Draft) ? sys::fs::rename(Draft, Output) : std::error_code())
    return fileError("write", Output, Code);
  return Error::success();
}

} // namespace

bool isCxoAsLinker(StringRef Program) { return sys::path::filename(realPath(Program)) == "cxo"; }

Error runLinker(Words Command, const clang::DiagnosticsEngine &Driver, Observer *Watcher) {
  Expected<TempFolder> Scratch = TempFolder::create();
  if (!Scratch)
    return Scratch.takeError();
  if (is_contained(Command, "-r") || isCxoAsLinker(Command.front()))
    return executeAtomically(std::move(Command), *Scratch);

  Expected<std::string> Runtime = toolchain::runtimeLibrary();
  if (!Runtime)
    return Runtime.takeError();
  Expected<LinkAdditions> Added = finishKernels(ArrayRef(Command).drop_front(), Watcher);
  if (!Added)
    return Added.takeError();
  if (!reportAtLink(Driver, Added->Diagnostics))
    return alreadyReported();
  // Without the other kernels, the program would not link. A later link may still name the file.
  if (Watcher && !Watcher->OnlyKernel.empty())
    return writeFile(find(Command, "-o")[1], "");

  Words Objects;
  for (const auto &[Index, Object] : enumerate(Added->Objects)) {
    Objects.push_back(joinPath(Scratch->path(), "kernels-" + Twine(Index) + ".o"));
    if (Error Failure = writeFile(Objects.back(), Object))
      return Failure;
  }
  Words Extra = Objects;
  // Through this symbol, the copies of the runtime in a process find each other.
  append_values(Extra, *Runtime, "--export-dynamic-symbol=cxo_runtime_v1");
  Command.insert(endOfUserInputs(Command), Extra.begin(), Extra.end());
  for (const std::string &Symbol : Added->Required)
    Command.insert(Command.begin() + 1, "--undefined=" + Symbol);
  const Stopwatch Clock;
  const scope_exit Record([&] { recordTime("(linker)", "link", Clock.seconds()); });
  if (Error Failure = executeAtomically(Command, *Scratch))
    return Failure;
  return forgetDependencies(dependencyFileOf(Command), Objects);
}

Error runEmitter(ArrayRef<std::string> Command, const clang::DiagnosticsEngine &Driver,
                 EmitKind Kind, const ArchList &Archs) {
  Expected<EmittedCode> Code = emitDeviceCode(Command.drop_front(), Kind, Archs);
  if (!Code)
    return Code.takeError();
  if (!reportAtLink(Driver, Code->Diagnostics))
    return alreadyReported();
  const std::string &Output = find(Command, "-o")[1];
  if (Output != "-" && Output != "/dev/stdout")
    return writeFile(Output, Code->Bytes);
  outs() << Code->Bytes;
  return Error::success();
}

} // namespace cxo
