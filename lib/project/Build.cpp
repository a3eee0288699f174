#include "project/Build.h"

#include "cache/Cache.h"
#include "cache/Lookups.h"
#include "project/CompileCommands.h"
#include "project/Ninja.h"
#include "project/TargetFolder.h"
#include "support/Console.h"
#include "support/Error.h"
#include "support/File.h"
#include "support/Path.h"
#include "support/Text.h"
#include "support/Timings.h"
#include "toolchain/Toolchain.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace cxo {
namespace {

std::string describeFile(const std::string &Path) {
  sys::fs::file_status Status;
  if (sys::fs::status(Path, Status))
    return Path + " absent\n";
  return Path + " " + std::to_string(Status.getSize()) + " " +
         std::to_string(Status.getLastModificationTime().time_since_epoch().count()) + "\n";
}

class Builder {
public:
  Builder(const Project &Opened, const Plan &Planned, ArrayRef<const Target *> Goals,
          const BuildRequest &Request)
      : Opened(Opened), Planned(Planned), Request(Request) {
    Inputs.Steps = Planned.stepsFor(Goals);
    Inputs.WorkFolder = Planned.WorkFolder;
    Inputs.Cxo = toolchain::cxoPath();
    Inputs.ToolchainStamp = joinPath(Planned.WorkFolder, "toolchain");
    Inputs.LinkStamp = joinPath(Planned.WorkFolder, "links");
    Run.Folder = Opened.root();
    Run.File = joinPath(Planned.WorkFolder, "build.ninja");
    Run.Jobs = Request.Jobs;
    Run.Verbose = Request.Verbose;
  }

  /// A tool that is missing is reported here, once, and not by each step that runs into it.
  Error findTools() {
    if (Error Failure = toolchain::ninja().moveInto(Run.Program))
      return Failure;
    if (any_of(Inputs.Steps, [](const Step *Next) { return Next->Kind == Step::Archive; }))
      if (Error Failure = toolchain::archiver().moveInto(Inputs.Archiver))
        return Failure;

    if (Error Failure = cache::checkSettings())
      return Failure;
    // The steps run in another folder, where a relative setting would mean something else.
    if (cache::isOn())
      Run.Environment.push_back("CXO_CACHE_DIR=" + cantFail(cache::folder()));

    Stamp = describeFile(toolchain::cxoPath());
    for (auto *Find : {toolchain::runtimeLibrary, toolchain::deviceLibrary})
      Stamp += describeFile(expectedToOptional(Find()).value_or(""));
    for (const char *Name : {"CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH"})
      Stamp += (Name + ("=" + environment(Name)) + "\n").str();
    return Planned.Archs.Native || !Planned.Archs.Gpus.empty() ? findGpuTools() : Error::success();
  }

  Error writeFiles() const {
    std::vector<std::string> Products;
    for (const Step *Next : Inputs.Steps)
      if (sys::path::parent_path(Next->Output) == Planned.ProductFolder)
        Products.push_back(sys::path::filename(Next->Output).str());
    if (Error Failure =
            TargetFolder(Opened.TargetFolder).claim(Request.Options.profileName(), Products))
      return Failure;

    Expected<std::string> NinjaFile = renderNinjaFile(Inputs);
    if (!NinjaFile)
      return NinjaFile.takeError();
    if (Error Failure = writeIfChanged(absolute(Run.File), *NinjaFile))
      return Failure;
    if (Error Failure = writeIfChanged(absolute(Inputs.ToolchainStamp), Stamp))
      return Failure;
    return writeCompileCommands(Opened, Planned);
  }

  Expected<bool> run(const FolderLock &Lock) const {
    const std::string Unfinished = absolute(joinPath(Planned.WorkFolder, "unfinished"));
    // A Ninja that was killed may have made a file without noting by which command. Objects have
    // theirs in their names; everything else is made again.
    const auto WriteStamp = nameExists(Unfinished) ? writeFile : writeIfChanged;
    if (Error Failure = WriteStamp(absolute(Inputs.LinkStamp), describeForeignInputs()))
      return Failure;
    if (Error Failure = removeStaleObjects())
      return Failure;
    if (Error Failure = writeFile(Unfinished, ""))
      return Failure;

    Lock.shareWithChildren(true);
    Expected<bool> Succeeded = runNinja(Run);
    Lock.shareWithChildren(false);
    if (Succeeded)
      if (Error Failure = removeTree(Unfinished))
        return Failure;
    return Succeeded;
  }

private:
  std::string absolute(StringRef Path) const { return absolutePath(Path, Opened.root()); }

  /// Ninja notices only a file that has become newer.
  std::string describeForeignInputs() const {
    std::string Text;
    for (const Step &Next : Planned.Steps)
      for (const std::string &Path : Next.ForeignInputs)
        Text += describeFile(absolute(Path));
    return Text;
  }

  /// Ninja misses a file that was put back with an old time, and a new one that hides another.
  Error removeStaleObjects() const {
    cache::LookupChecker Checker(Opened.root());
    for (const Step *Next : Inputs.Steps) {
      if (Next->Kind != Step::Compile || !nameExists(absolute(Next->Output)))
        continue;
      // Remarks are the point of that build, so no object may be up to date.
      const std::optional<cache::Lookups> Earlier =
          Request.Options.Remarks ? std::nullopt
                                  : cache::Lookups::fromFile(absolute(Next->lookupsFile()));
      if (Earlier) {
        const std::optional<std::string> Changed = Checker.findChange(*Earlier);
        if (!Changed)
          continue;
        if (Request.Verbose)
          printStatus("Stale", Next->Subject + ", because of " + *Changed);
      }
      if (Error Failure = removeTree(absolute(Next->Output)))
        return Failure;
    }
    return Error::success();
  }

  Error findGpuTools() {
    for (auto [Find, Variable] : {std::pair(&toolchain::llc, "CXO_LLC="),
                                  {&toolchain::ptxas, "CXO_PTXAS="},
                                  {&toolchain::libdevice, "CXO_LIBDEVICE="}}) {
      Expected<std::string> Path = Find();
      if (!Path)
        return failure(toString(Path.takeError()) + "\nnote: '--arch cpu' builds without it");
      Stamp += describeFile(*Path);
      Run.Environment.push_back(Variable + *Path);
    }
    if (!Planned.Archs.Native)
      return Error::success();
    // Starting the driver is slow, so it is asked once for all the steps.
    Expected<std::optional<GpuArch>> Local = localGpuArch();
    if (!Local)
      return Local.takeError();
    Run.Environment.push_back("CXO_NATIVE_ARCH=" + (*Local ? (*Local)->name() : "none"));
    Stamp += Run.Environment.back() + "\n";
    return Error::success();
  }

  const Project &Opened;
  const Plan &Planned;
  const BuildRequest &Request;
  NinjaInputs Inputs;
  NinjaRun Run;
  /// All that shapes an output and is in no command. A change in it rebuilds everything.
  std::string Stamp;
};

/// All of it, if `Chosen` is null. False if nothing was built there.
Expected<bool> cleanFolder(const TargetFolder &Folder, const Target *Chosen) {
  if (!sys::fs::is_directory(Folder.state()))
    return false;
  Expected<FolderLock> Lock = FolderLock::acquire(Folder.state());
  if (!Lock)
    return Lock.takeError();
  if (Error Failure =
          Chosen ? Folder.cleanTarget(Chosen->Name, Chosen->fileName()) : Folder.cleanAll())
    return Failure;
  return true;
}

} // namespace

Expected<BuildResult> build(const Project &Opened, ArrayRef<const Target *> Goals,
                            const BuildRequest &Request) {
  const Stopwatch Watch;
  std::unique_ptr<Timings> Times;
  if (Error Failure = Request.Timings ? Timings::start().moveInto(Times) : Error::success())
    return Failure;
  Expected<Plan> Planned = makePlan(Opened, Request.Options);
  if (!Planned)
    return Planned.takeError();
  Builder Work(Opened, *Planned, Goals, Request);
  if (Error Failure = Work.findTools())
    return Failure;

  Expected<FolderLock> Lock = FolderLock::acquire(TargetFolder(Opened.TargetFolder).state());
  if (!Lock)
    return Lock.takeError();
  if (Error Failure = Work.writeFiles())
    return Failure;
  Expected<bool> Succeeded = Work.run(*Lock);
  if (!Succeeded)
    return Succeeded.takeError();
  if (Times)
    Times->print();
  if (!*Succeeded) {
    printStatus("Failed", "to build " + Opened.own().Name, raw_ostream::RED);
    return alreadyReported();
  }

  BuildResult Result = {{}, std::move(*Lock)};
  for (const Target *Goal : Goals)
    Result.Products.push_back(absolutePath(Planned->productOf(*Goal), Opened.root()));
  const std::string Made = Goals.size() == 1 ? Result.Products.front()
                                             : absolutePath(Planned->ProductFolder, Opened.root());
  printStatus("Finished", displayPath(Made) + " (" + Planned->Archs.str() + ") in " +
                              formatSeconds(Watch.seconds()));
  return Result;
}

Expected<bool> clean(const Project &Opened) {
  const Target *Chosen = Opened.InPlace ? Opened.own().findTarget(Opened.ChosenTarget) : nullptr;
  if (Opened.InPlace && !Chosen)
    if (Error Failure = removeCompileCommandsLink(Opened.root()))
      return Failure;
  return cleanFolder(TargetFolder(Opened.TargetFolder), Chosen);
}

Error cleanCachedBuilds() {
  Expected<std::string> Builds = cachedBuildsFolder();
  if (!Builds)
    return Builds.takeError();
  std::error_code Code;
  for (sys::fs::directory_iterator It(*Builds, Code), End; It != End && !Code; It.increment(Code))
    if (Error Failure = cleanFolder(TargetFolder(It->path()), nullptr).takeError())
      return Failure;
  return Error::success();
}

} // namespace cxo
