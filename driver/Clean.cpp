// `cxo clean`.
#include "BuildArguments.h"
#include "cache/Cache.h"
#include "support/Console.h"
#include "support/Error.h"
#include "support/Path.h"

#include "llvm/Support/Path.h"

using namespace llvm;

namespace cxo {
namespace {

/// Without reading the manifest, so that a project can be cleaned while that is broken.
Expected<Project> enclosingFolders() {
  Expected<std::string> Folder = enclosingProjectFolder();
  if (!Folder)
    return Folder.takeError();
  Project Bare;
  Bare.Packages.emplace_back().Folder = *Folder;
  Bare.Packages.back().Name = sys::path::filename(*Folder);
  Bare.TargetFolder = joinPath(*Folder, "target");
  return Bare;
}

Error cleanCache() {
  if (Error Failure = cleanCachedBuilds())
    return Failure;
  Expected<std::uint64_t> Bytes = cache::clear();
  if (!Bytes)
    return Bytes.takeError();
  printStatus("Cleaned", displayPath(cantFail(cache::folder())) + ", which held " +
                             Twine(divideCeil(*Bytes, 1U << 20)) + " MiB");
  return Error::success();
}

class CleanCommand : public Subcommand {
public:
  CleanCommand() : Subcommand("clean", "Remove what cxo has built, and nothing else") {}

  void declare(OptionTable &Table) override {
    Table.positional("WHAT", What, /*Required=*/false, WhatHelp);
    Table.flag("--cache", Cache,
               "Empty the shared cache, with the builds of examples and lone files");
  }

  Error run() override {
    if (Cache)
      return What.empty() ? cleanCache() : usageError("'--cache' takes no project or target");
    Expected<Project> Opened = What.empty() ? enclosingFolders() : openProject(What);
    if (!Opened)
      return Opened.takeError();
    Expected<bool> WasBuilt = clean(*Opened);
    if (!WasBuilt)
      return WasBuilt.takeError();
    printStatus("Cleaned", (What.empty() ? Opened->own().Name : What) +
                               (*WasBuilt ? "" : ", in which nothing was built"));
    return Error::success();
  }

private:
  std::string What;
  bool Cache = false;
};

} // namespace

SubcommandPtr makeClean() { return std::make_unique<CleanCommand>(); }

} // namespace cxo
