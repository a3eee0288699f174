#include "project/Project.h"

#include "project/Sources.h"
#include "support/Error.h"
#include "support/File.h"
#include "support/Path.h"
#include "support/Suggest.h"
#include "support/Text.h"
#include "toolchain/Toolchain.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace cxo {
namespace {

constexpr size_t MaxDependencyDepth = 64;

bool hasManifest(StringRef Folder) { return nameExists(joinPath(Folder, ManifestName)); }

/// Walks the dependencies depth first.
class PackageLoader {
public:
  Error add(Package Next) {
    Chain.push_back(&Next);
    for (const Dependency &Wanted : Next.Dependencies)
      if (Error Failure = addDependency(Wanted, Next.Folder))
        return Failure;
    Chain.pop_back();
    Loaded.push_back(std::move(Next));
    return Error::success();
  }

  std::vector<Package> Loaded;

private:
  const Package *findKnown(StringRef Name) const {
    for (const Package *Open : Chain)
      if (Open->Name == Name)
        return Open;
    auto Found = std::ranges::find(Loaded, Name, &Package::Name);
    return Found == Loaded.end() ? nullptr : &*Found;
  }

  Error addDependency(const Dependency &Wanted, StringRef From) {
    const std::string &Where = Wanted.Path.Where;
    const std::string Folder = realPath(absolutePath(Wanted.Path.Text, From));
    const Package *Known = findKnown(Wanted.Name);
    if (Known && Known->Folder == Folder) {
      if (!is_contained(Chain, Known))
        return Error::success();
      std::string Cycle;
      for (const Package *Link : make_range(find(Chain, Known), Chain.end()))
        Cycle += Link->Name + " -> ";
      return failure(Where + "the dependencies form a cycle: " + Cycle + Wanted.Name);
    }
    if (Chain.size() > MaxDependencyDepth)
      return failure(Where + "dependencies may be " + Twine(MaxDependencyDepth) +
                     " packages deep at most");

    Expected<Package> Next = readPackage(Folder);
    if (!Next)
      return Next.takeError();
    if (Next->Name != Wanted.Name)
      return failure(Where + "the package in '" + Wanted.Path.Text + "' is named '" + Next->Name +
                     "', not '" + Wanted.Name + "'");
    if (Known)
      return failure(Where + "two packages are named '" + Wanted.Name + "': '" + Known->Folder +
                     "' and '" + Folder + "'");
    return add(std::move(*Next));
  }

  std::vector<const Package *> Chain;
};

/// Nothing is written beside an example, which may be read-only, or beside a lone file.
Expected<Project> inCache(Project Opened, StringRef Origin) {
  Expected<std::string> Builds = cachedBuildsFolder();
  if (!Builds)
    return Builds.takeError();
  Opened.TargetFolder = joinPath(*Builds, shortHash(Origin));
  Opened.InPlace = false;
  return Opened;
}

Expected<Project> openExample(StringRef Name) {
  Expected<Project> Opened = loadProject(joinPath(toolchain::examplesDir(), Name));
  if (!Opened)
    return Opened;
  const std::string Folder = Opened->root();
  return inCache(std::move(*Opened), Folder);
}

Expected<Project> openLoneFile(StringRef Path) {
  if (!hasHostCode(Path))
    return usageError(onlyCuda(Path));
  Package Own;
  Own.Folder = realPath(".");
  Own.Name = nameProblem(sys::path::stem(Path)) ? "program" : sys::path::stem(Path);
  Own.Targets.push_back({Own.Name, TargetKind::Executable, {Path.str()}, {}, {}});
  Project Opened;
  Opened.ChosenTarget = Own.Name;
  Opened.ChosenSource = realPath(Path);
  Opened.Packages.push_back(std::move(Own));
  return inCache(std::move(Opened), realPath(Path));
}

/// A file of a project means the target that it belongs to; any other is a program by itself.
Expected<Project> openFile(StringRef Path) {
  if (hasControlCharacter(Path))
    return failure("the name of the source '" + Path + "' holds a control character");
  if (!sys::fs::is_regular_file(Path))
    return failure("there is no file '" + Path + "'");
  const std::string Source = realPath(Path);
  std::optional<std::string> Folder = findProjectFolder(sys::path::parent_path(Source));
  if (!Folder)
    return openLoneFile(Path);
  Expected<Project> Opened = loadProject(*Folder);
  if (!Opened)
    return Opened;
  for (const Target &Owner : Opened->own().Targets) {
    auto IsIt = [&](StringRef Other) { return realPath(absolutePath(Other, *Folder)) == Source; };
    if (any_of(Owner.Sources, IsIt)) {
      Opened->ChosenTarget = Owner.Name;
      Opened->ChosenSource = Source;
      return Opened;
    }
  }
  return openLoneFile(Path);
}

} // namespace

std::vector<const Target *> Project::chosenOr(bool Tests) const {
  std::vector<const Target *> Chosen;
  for (const Target &Candidate : own().Targets)
    if (ChosenTarget.empty() ? (Candidate.Kind == TargetKind::Test) == Tests
                             : Candidate.Name == ChosenTarget)
      Chosen.push_back(&Candidate);
  return Chosen;
}

std::optional<std::string> findProjectFolder(StringRef Start) {
  const std::string Real = realPath(Start);
  for (StringRef Folder = Real; !Folder.empty(); Folder = sys::path::parent_path(Folder))
    if (hasManifest(Folder))
      return Folder.str();
  return std::nullopt;
}

Expected<std::string> enclosingProjectFolder() {
  if (std::optional<std::string> Folder = findProjectFolder("."))
    return *Folder;
  return failure("there is no cxo.toml in '" + realPath(".") + "' or above it\n" +
                 "help: start a project with 'cxo new NAME', or name a .cpp file or an example " +
                 "from 'cxo list'");
}

Expected<Project> loadProject(StringRef Folder) {
  Expected<Package> Own = readPackage(Folder);
  if (!Own)
    return Own.takeError();
  PackageLoader Loader;
  if (Error Failure = Loader.add(std::move(*Own)))
    return Failure;
  Project Opened;
  Opened.Packages = std::move(Loader.Loaded);
  Opened.TargetFolder = joinPath(Opened.root(), "target");
  return Opened;
}

Expected<Project> openProject(StringRef What) {
  if (What.empty()) {
    Expected<std::string> Folder = enclosingProjectFolder();
    return Folder ? loadProject(*Folder) : Folder.takeError();
  }
  if (isSourceName(What) && sys::fs::is_regular_file(What))
    return openFile(What);

  std::vector<std::string> Known;
  std::optional<std::string> Enclosing = findProjectFolder(".");
  if (Enclosing && !What.contains('/')) {
    Expected<Project> Opened = loadProject(*Enclosing);
    if (!Opened)
      return Opened;
    if (Opened->own().findTarget(What)) {
      Opened->ChosenTarget = What;
      return Opened;
    }
    for (const Target &Other : Opened->own().Targets)
      Known.push_back(Other.Name);
  }

  // Before the examples, so that a new one of those cannot hide a user's project.
  if (hasManifest(What))
    return loadProject(What);
  const std::vector<std::string> Examples = listExamples();
  if (is_contained(Examples, What))
    return openExample(What);
  if (isSourceName(What))
    return openFile(What);
  if (sys::fs::is_directory(What))
    return usageError("there is no cxo.toml in '" + What + "'");
  if (What.contains('.') && sys::fs::exists(What))
    return usageError(notASource(What));
  append_range(Known, Examples);
  return usageError(Twine("there is no ") + (Enclosing ? "target or " : "") + "example named '" +
                    What + "'" + suggest(What, Known, "the names"));
}

Expected<std::string> cachedBuildsFolder() {
  Expected<std::string> Cache = toolchain::cacheDir();
  if (!Cache)
    return Cache.takeError();
  return joinPath(absolutePath(*Cache), "builds");
}

std::vector<std::string> listExamples() {
  std::vector<std::string> Names;
  std::error_code Code;
  for (sys::fs::directory_iterator It(toolchain::examplesDir(), Code), End; It != End && !Code;
       It.increment(Code))
    if (hasManifest(It->path()))
      Names.push_back(sys::path::filename(It->path()).str());
  sort(Names);
  return Names;
}

} // namespace cxo
