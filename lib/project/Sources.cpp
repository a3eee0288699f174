#include "project/Sources.h"

#include "foreign/ForeignFile.h"
#include "project/Project.h"
#include "support/Error.h"
#include "support/File.h"
#include "support/Path.h"
#include "support/Text.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <set>

#include <fnmatch.h>

using namespace llvm;

namespace cxo {
namespace {

using Paths = std::set<std::string>;

bool hasWildcard(StringRef Pattern) { return Pattern.find_first_of("*?") != StringRef::npos; }

/// Only `*` and `?` are special in ours, unlike in fnmatch's.
std::string toFnmatch(StringRef Pattern) {
  std::string Escaped;
  for (char C : Pattern) {
    if (C == '[' || C == '\\')
      Escaped += '\\';
    Escaped += C;
  }
  return Escaped;
}

/// Follows a pattern one component at a time, keeping the paths that match so far.
class Matcher {
public:
  explicit Matcher(StringRef Folder) : Folder(Folder) {}

  Expected<Paths> step(const Paths &Current, StringRef Component) const {
    Paths Next;
    for (const std::string &Path : Current) {
      if (!hasWildcard(Component))
        Next.insert(joinPath(Path, Component));
      else if (Error Failure =
                   Component == "**" ? addFolders(Path, Next) : addEntries(Path, Component, Next))
        return Failure;
    }
    return Next;
  }

private:
  Error addEntries(StringRef Parent, StringRef Pattern, Paths &Found) const {
    const std::string Full = absolutePath(Parent, Folder);
    if (!sys::fs::is_directory(Full))
      return Error::success();
    const std::string Escaped = toFnmatch(Pattern);
    std::error_code Code;
    for (sys::fs::directory_iterator It(Full, Code), End; It != End && !Code; It.increment(Code)) {
      const std::string Name = sys::path::filename(It->path()).str();
      const std::string Path = joinPath(Parent, Name);
      if (Path != "target" && ::fnmatch(Escaped.c_str(), Name.c_str(), FNM_PERIOD) == 0)
        Found.insert(Path);
    }
    return Code ? fileError("read the folder", Full, Code) : Error::success();
  }

  Error addFolders(const std::string &Parent, Paths &Found) const {
    if (!Found.insert(Parent).second)
      return Error::success();
    Paths Entries;
    if (Error Failure = addEntries(Parent, "*", Entries))
      return Failure;
    for (const std::string &Entry : Entries) {
      const std::string Full = absolutePath(Entry, Folder);
      if (sys::fs::get_file_type(Full, /*Follow=*/false) == sys::fs::file_type::directory_file &&
          !sys::fs::exists(joinPath(Full, ManifestName)))
        if (Error Failure = addFolders(Entry, Found))
          return Failure;
    }
    return Error::success();
  }

  StringRef Folder;
};

} // namespace

bool isSourceName(StringRef Path) {
  return hasHostCode(Path) || foreignKindOf(Path) == ForeignCode::Bitcode;
}

bool hasHostCode(StringRef Path) {
  return is_contained({".cpp", ".cc", ".cxx", ".c++", ".c"}, sys::path::extension(Path));
}

bool isDeviceCodeName(StringRef Path) { return foreignKindOf(Path) && !isSourceName(Path); }

std::string notASource(StringRef Path) {
  return ("'" + Path + "' is not a C++ or C source\n" +
          "note: sources end in .cpp, .cc, .cxx, .c++ or .c")
      .str();
}

std::string onlyCuda(StringRef Program) {
  return ("'" + Program + "' has only CUDA code, of which cxo takes just the device functions\n" +
          "help: compile a CUDA program with nvcc, or port its kernels and 'main' to a .cpp file")
      .str();
}

bool isHeaderName(StringRef Path) {
  return is_contained({".h", ".hh", ".hpp", ".hxx", ".h++", ".inl", ".ipp", ".tpp", ".cuh"},
                      sys::path::extension(Path));
}

Expected<std::vector<std::string>> matchSources(StringRef Folder, StringRef Pattern) {
  SmallVector<StringRef> Components;
  SplitString(Pattern, Components, "/");
  erase(Components, ".");
  if (!Components.empty() && Components.back() == "**")
    Components.push_back("*");

  Paths Current = {Pattern.starts_with('/') ? "/" : ""};
  for (StringRef Component : Components)
    if (Error Failure = Matcher(Folder).step(Current, Component).moveInto(Current))
      return Failure;

  std::vector<std::string> Files;
  for (const std::string &Path : Current) {
    if ((hasWildcard(Pattern) && !isSourceName(Path) && !isDeviceCodeName(Pattern)) ||
        !sys::fs::is_regular_file(absolutePath(Path, Folder)))
      continue;
    if (hasControlCharacter(Path))
      return failure("the name of the source '" + Path + "' holds a control character");
    Files.push_back(Path);
  }
  return Files;
}

Expected<std::optional<Target>> findDefaultTarget(const Package &Owner) {
  Target Found;
  Found.Name = Owner.Name;
  if (Error Failure = matchSources(Owner.Folder, "src/**").moveInto(Found.Sources))
    return Failure;
  auto IsMain = [](StringRef Path) { return Path.rsplit('.').first == "src/main"; };
  if (const auto Main = find_if(Found.Sources, IsMain); Main != Found.Sources.end())
    Found.MainSource = *Main;
  else if (!Found.Sources.empty())
    Found.Kind = TargetKind::StaticLibrary;
  if (Found.Sources.empty())
    if (Error Failure = matchSources(Owner.Folder, "*").moveInto(Found.Sources))
      return Failure;
  if (Found.Sources.empty())
    return std::nullopt;
  return Found;
}

Expected<std::vector<Target>> findDefaultTests(const Package &Owner) {
  Expected<std::vector<std::string>> Files = matchSources(Owner.Folder, "tests/*");
  if (!Files)
    return Files.takeError();
  std::vector<Target> Tests;
  for (const std::string &File : make_filter_range(*Files, hasHostCode))
    Tests.push_back({("test-" + sys::path::stem(File)).str(), TargetKind::Test, {File}, {}, {}});
  return Tests;
}

Expected<std::vector<std::string>> findOwnCode(const Package &Owner, StringRef OnlyTarget) {
  Paths Candidates, Folders(Owner.Common.Include.begin(), Owner.Common.Include.end());
  for (const Target &Next : Owner.Targets) {
    if (!OnlyTarget.empty() && Next.Name != OnlyTarget)
      continue;
    Folders.insert(Next.Own.Include.begin(), Next.Own.Include.end());
    for (const std::string &Source : make_filter_range(Next.Sources, isSourceName)) {
      Candidates.insert(Source);
      Folders.insert(sys::path::parent_path(Source).str());
    }
  }
  const auto IsOwn = [&](const std::string &Path) {
    const std::string Real = realPath(absolutePath(Path, Owner.Folder));
    return findProjectFolder(Real) == Owner.Folder &&
           !Real.starts_with(joinPath(Owner.Folder, "target") + "/");
  };
  std::erase_if(Folders, [&](const std::string &Folder) { return !IsOwn(Folder); });
  for (const StringRef Component : {"**", "*"})
    if (Error Failure = Matcher(Owner.Folder).step(Folders, Component).moveInto(Folders))
      return Failure;
  for (const std::string &Entry : Folders)
    if (isHeaderName(Entry) && sys::fs::is_regular_file(absolutePath(Entry, Owner.Folder)))
      Candidates.insert(Entry);

  std::vector<std::string> Files;
  for (const std::string &Path : make_filter_range(Candidates, IsOwn))
    Files.push_back(realPath(absolutePath(Path, Owner.Folder)));
  return Files;
}

} // namespace cxo
