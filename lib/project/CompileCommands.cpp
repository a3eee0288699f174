#include "project/CompileCommands.h"

#include "project/Sources.h"
#include "support/Console.h"
#include "support/File.h"
#include "support/Path.h"
#include "support/Text.h"
#include "toolchain/Toolchain.h"
#include "toolchain/Toolkit.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/JSON.h"

#include <filesystem>

using namespace llvm;

namespace cxo {

static constexpr StringLiteral DatabaseName = "compile_commands.json";

static bool isUnknownToClang(StringRef Flag) {
  return Flag.starts_with("-Wno-cxo-") ||
         is_contained({"--timings", "--offload-arch", "--device-opt", "--no-fmad", "--fast-math",
                       "--lineinfo", "--unchecked-indexing", "--remarks", "--device-sanitize",
                       "--device-debug", "--use-nvcc"},
                      Flag.split('=').first);
}

/// Spells out what `cxo c++` adds by itself, and leaves out what only it understands.
static std::vector<std::string> stockClangCommand(const Step &Compile, const ArchList &Archs) {
  std::vector<std::string> Command = {toolchain::clangPath()};
  if (hasHostCode(Compile.Subject))
    append_values(Command, "-D__CXO__", "-isystem", toolchain::includeDir());
  else if (const std::optional<std::string> Toolkit = expectedToOptional(toolchain::cudaToolkit()))
    append_range(Command, toolchain::clangCudaFlags(
                              *Toolkit, Archs.Gpus.empty() ? GpuArch{80, 0} : Archs.Gpus.front()));
  Step Stock = Compile;
  llvm::erase_if(Stock.Flags, isUnknownToClang);
  Stock.Flags.emplace_back("-Wno-unknown-attributes");
  append_range(Command, Stock.compilerArguments());
  return Command;
}

static std::string renderDatabase(const Project &Opened, const Plan &Planned) {
  json::Array Entries;
  for (const Step &Next : Planned.Steps)
    if (Next.Kind == Step::Compile && isSourceName(Next.Subject))
      Entries.push_back(json::Object{
          {"directory", validUtf8(Opened.root())},
          {"file", validUtf8(absolutePath(Next.Subject, Opened.root()))},
          {"output", validUtf8(Next.Output)},
          {"arguments",
           json::Array(map_range(stockClangCommand(Next, Planned.Archs), validUtf8))}});
  return formatv("{0:2}\n", json::Value(std::move(Entries)));
}

/// Empty unless `Link` is a link that cxo made.
static std::string readOwnLink(const std::string &Link) {
  std::error_code Code;
  std::string Destination = std::filesystem::read_symlink(Link, Code);
  return Destination.starts_with("target/.cxo/") ? Destination : "";
}

Error writeCompileCommands(const Project &Opened, const Plan &Planned) {
  const std::string Database = joinPath(Planned.WorkFolder, DatabaseName);
  const bool IsFirst = !nameExists(absolutePath(Database, Opened.root()));
  if (Error Failure =
          writeIfChanged(absolutePath(Database, Opened.root()), renderDatabase(Opened, Planned)))
    return Failure;

  const std::string Link = joinPath(Opened.root(), DatabaseName);
  if (!Opened.InPlace || readOwnLink(Link) == Database)
    return Error::success();
  if (Error Failure = removeCompileCommandsLink(Opened.root()))
    return Failure;
  std::error_code Code;
  std::filesystem::create_symlink(Database, Link, Code);
  if (Code && IsFirst)
    printWarning("cannot make the link '" + displayPath(Link) + "': " + Code.message() +
                 "\nnote: cxo's compilation database is '" + Database + "'");
  return Error::success();
}

Error removeCompileCommandsLink(StringRef Root) {
  const std::string Link = joinPath(Root, DatabaseName);
  return readOwnLink(Link).empty() ? Error::success() : removeTree(Link);
}

} // namespace cxo
