// `cxo clean`.
#include "BuildArguments.h"
#include "support/Console.h"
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

class CleanCommand : public Subcommand {
public:
  CleanCommand() : Subcommand("clean", "Remove what cxo has built, and nothing else") {}

  void declare(OptionTable &Table) override {
    Table.positional("WHAT", What, /*Required=*/false, WhatHelp);
  }

  Error run() override {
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
};

} // namespace

SubcommandPtr makeClean() { return std::make_unique<CleanCommand>(); }

} // namespace cxo
