#include "project/Manifest.h"

#include "project/Sources.h"
#include "project/Toml.h"
#include "support/Error.h"
#include "support/Path.h"
#include "support/Suggest.h"
#include "support/Text.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FileSystem.h"

using namespace llvm;

namespace cxo {
namespace {

constexpr size_t MaxNameBytes = 100;
constexpr size_t MaxTargets = 1000;

struct Section {
  StringLiteral Title;
  StringLiteral Keys;

  std::vector<std::string> keys() const {
    auto Words = split(Keys, ' ');
    return {Words.begin(), Words.end()};
  }
};

constexpr Section TopKeys = {"", "package build dependencies executable library test profile"};
constexpr Section PackageKeys = {"[package]", "name version description needs"};
constexpr Section BuildKeys = {"[build]", "arch std include defines flags link-flags pkg-config "
                                          "fmad fast-math unchecked-indexing"};
constexpr Section ProgramKeys = {"[[executable]]",
                                 "name sources uses include defines flags link-flags pkg-config"};
constexpr Section LibraryKeys = {
    "[[library]]", "name kind sources uses include defines flags link-flags pkg-config"};
constexpr Section ProfileNames = {"", "release debug"};
constexpr Section ProfileKeys = {"[profile.release]",
                                 "opt-level device-opt debug lineinfo defines flags link-flags "
                                 "fmad fast-math unchecked-indexing"};
constexpr Section DependencyKeys = {"", "path"};

std::string helpForKey(StringRef Key, const Section &Allowed) {
  for (const Section &Other : {PackageKeys, BuildKeys, ProgramKeys, LibraryKeys, ProfileKeys})
    if (&Allowed != &DependencyKeys && &Allowed != &ProfileNames && is_contained(Other.keys(), Key))
      return ("\nhelp: '" + Key + "' belongs in " + Other.Title).str();
  // A longer or shorter word is too many edits away for `suggest`: "include-dirs", "deps".
  for (const std::string &Known : Allowed.keys())
    if (Key.size() >= 3 && (Key.starts_with(Known) || StringRef(Known).starts_with(Key)))
      return suggest(Known, {Known}, "");
  return suggest(Key, Allowed.keys(), "the keys here");
}

class ManifestReader {
public:
  explicit ManifestReader(StringRef Folder)
      : File(joinPath(Folder, ManifestName)), Top(File, &File.root(), "the manifest") {
    Result.Folder = Folder;
  }

  Expected<Package> read() {
    checkKeys(Top, TopKeys);
    readIdentity();
    readBuild();
    readProfiles();
    readDependencies();
    readTargets();
    if (File.failed())
      return File.error();
    return std::move(Result);
  }

private:
  void checkKeys(const TomlTable &Table, const Section &Allowed) {
    for (const toml::key *Key : Table.keys())
      if (!File.failed() && !is_contained(Allowed.keys(), Key->str()))
        File.fail(Key->source().begin, "unknown key '" + Twine(Key->str()) + "' in " +
                                           Table.title() + helpForKey(Key->str(), Allowed));
  }

  TomlTable section(const TomlTable &Parent, StringRef Key, std::string Title,
                    const Section &Allowed) {
    TomlTable Table(File, Parent.find(Key), std::move(Title));
    checkKeys(Table, Allowed);
    return Table;
  }

  std::string readName(const TomlTable &Table) {
    Table.require("name", "\"example\"");
    const TomlString *Name = Table.string("name");
    if (!Name)
      return "";
    if (std::optional<std::string> Problem = nameProblem(Name->get()))
      File.fail(*Name, *Problem);
    return Name->get();
  }

  void readIdentity() {
    TomlTable Table = section(Top, "package", "[package]", PackageKeys);
    Result.Name = readName(Table);
    Table.read("version", Result.Version);
    Table.read("description", Result.Description);
    Table.read("needs", Result.Needs);
  }

  bool isFolder(StringRef Path) const {
    return sys::fs::is_directory(absolutePath(Path, Result.Folder));
  }

  static StringRef pathHelp(StringRef Path) {
    return Path.contains('\\') ? "\nhelp: write paths with '/'"
                               : "\nnote: paths start at the manifest's folder";
  }

  Settings readSettings(const TomlTable &Table) {
    Settings Own;
    for (const TomlString *Folder : Table.strings("include")) {
      if (!isFolder(Folder->get()))
        File.fail(*Folder, "there is no folder '" + Folder->get() + "'" + pathHelp(Folder->get()));
      Own.Include.push_back(Folder->get());
    }
    for (const TomlString *Define : Table.strings("defines")) {
      StringRef Name =
          StringRef(Define->get()).take_until([](char C) { return C == '=' || C == '('; });
      auto IsNamePart = [](char C) { return isAlnum(C) || C == '_' || C == '$' || !isASCII(C); };
      if (Name.empty() || isDigit(Name[0]) || !all_of(Name, IsNamePart))
        File.fail(*Define, "'" + Name + "' cannot name a macro\nhelp: write NAME or NAME=VALUE");
      Own.Defines.push_back(Define->get());
    }
    Table.read("flags", Own.Flags);
    Table.read("link-flags", Own.LinkFlags);
    for (const TomlString *Module : Table.strings("pkg-config")) {
      if (StringRef(Module->get()).ltrim().starts_with('-'))
        File.fail(*Module, "'" + Module->get() + "' is an option, not a pkg-config module");
      Own.PkgConfig.push_back({Module->get(), File.where(Module->source().begin)});
    }
    return Own;
  }

  static void readKernelSemantics(const TomlTable &Table, Profile &Into) {
    Table.read("fmad", Into.Fmad);
    Table.read("fast-math", Into.FastMath);
    Table.read("unchecked-indexing", Into.UncheckedIndexing);
  }

  void readArchs(const TomlTable &Table) {
    std::vector<std::string> Names;
    for (const TomlString *Name : Table.strings("arch")) {
      if (Error Failure = parseArchList(Name->get()).takeError())
        File.fail(*Name, toString(std::move(Failure)));
      Names.push_back(Name->get());
    }
    if (const toml::node *Node = Table.find("arch"); Node && Names.empty())
      File.fail(*Node, "'arch' is empty\nhelp: write a list such as [\"sm_90\", \"cpu\"]");
    else if (Node && !File.failed())
      Result.Archs = cantFail(parseArchList(join(Names, ",")));
  }

  void readBuild() {
    TomlTable Table = section(Top, "build", "[build]", BuildKeys);
    readArchs(Table);
    Table.readChoice("std", Result.Standard,
                     {"c++20", "c++23", "c++26", "gnu++20", "gnu++23", "gnu++26"});
    Result.Common = readSettings(Table);
    if (isFolder("include") && !is_contained(Result.Common.Include, "include"))
      Result.Common.Include.emplace_back("include");
    readKernelSemantics(Table, Result.Release);
    readKernelSemantics(Table, Result.Debug);
  }

  void readProfiles() {
    TomlTable Profiles = section(Top, "profile", "[profile]", ProfileNames);
    for (auto [Name, Into] : {std::pair("release", &Result.Release), {"debug", &Result.Debug}}) {
      TomlTable Table = section(Profiles, Name, std::string("[profile.") + Name + "]", ProfileKeys);
      Table.read("opt-level", Into->OptLevel, 0, 3);
      Table.read("device-opt", Into->DeviceOpt, 0, 3);
      Table.read("debug", Into->Debug);
      Table.read("lineinfo", Into->LineInfo);
      readKernelSemantics(Table, *Into);
      Into->Own = readSettings(Table);
    }
  }

  void readDependencies() {
    TomlTable All(File, Top.find("dependencies"), "[dependencies]");
    for (const toml::key *Key : All.keys()) {
      const std::string Name(Key->str());
      if (const toml::node *Node = All.find(Name); !Node->is_table())
        File.fail(*Node, "dependency '" + Name + "' needs a path\nhelp: write " + Name +
                             " = { path = \"../" + Name + "\" }");
      TomlTable Table = section(All, Name, "dependency '" + Name + "'", DependencyKeys);
      Table.require("path", "\"../" + Name + "\"");
      const TomlString *Path = Table.string("path");
      if (!Path)
        continue;
      if (!sys::fs::exists(joinPath(absolutePath(Path->get(), Result.Folder), ManifestName)))
        File.fail(*Path, "there is no cxo.toml in '" + Path->get() + "'" + pathHelp(Path->get()));
      Result.Dependencies.push_back({Name, {Path->get(), File.where(Path->source().begin)}});
    }
  }

  std::vector<std::string> readSources(const TomlTable &Table) {
    Table.require("sources", "[\"src/*.cpp\"]");
    std::vector<std::string> Sources;
    StringSet<> Seen;
    for (const TomlString *Pattern : Table.strings("sources")) {
      std::vector<std::string> Files;
      const std::string &Text = Pattern->get();
      if (Error Failure = matchSources(Result.Folder, Text).moveInto(Files))
        File.fail(*Pattern, toString(std::move(Failure)));
      else if (Files.empty() && isFolder(Text))
        File.fail(*Pattern, "'" + Text + "' is a folder\nhelp: write \"" + joinPath(Text, "**") +
                                "\" for every source in it");
      else if (Files.empty())
        File.fail(*Pattern, "no source file matches '" + Text + "'" + pathHelp(Text));
      else if (!isSourceName(Files.front()) && !isDeviceCodeName(Files.front()))
        File.fail(*Pattern, notASource(Text));
      for (const std::string &Source : Files)
        if (Seen.insert(realPath(absolutePath(Source, Result.Folder))).second)
          Sources.push_back(Source);
    }
    if (const toml::node *Node = Table.find("sources"); Node && Sources.empty())
      File.fail(*Node, "'sources' is empty");
    return Sources;
  }

  /// `Table` is null for a target of the default layout.
  void addTarget(Target New, const TomlTable *Table) {
    const toml::node &Place = *(Table ? Table->find("name") : Top.find("package"));
    if (Result.Targets.size() == MaxTargets)
      return File.fail(Place, "a package may have " + Twine(MaxTargets) + " targets at most");
    if (!New.isLibrary() && none_of(New.Sources, hasHostCode))
      return File.fail(Place, onlyCuda(New.Name));
    for (const Target &Other : Result.Targets) {
      if (Other.Name == New.Name)
        return File.fail(Place, "two targets are named '" + New.Name + "'");
      if (Other.fileName() == New.fileName())
        return File.fail(Place, "two targets make the file '" + New.fileName() + "'");
    }
    Result.Targets.push_back(std::move(New));
    TargetTables.push_back(Table ? *Table : TomlTable(File, nullptr, ""));
  }

  void readTargetsOfKind(StringRef Key, TargetKind Kind) {
    for (const TomlTable &Table : Top.tables(Key)) {
      checkKeys(Table, Kind == TargetKind::StaticLibrary ? LibraryKeys : ProgramKeys);
      std::string Linkage;
      Table.readChoice("kind", Linkage, {"static", "shared"});
      Target New = {readName(Table),
                    Linkage == "shared" ? TargetKind::SharedLibrary : Kind,
                    readSources(Table),
                    {},
                    readSettings(Table)};
      if (File.failed())
        return;
      addTarget(std::move(New), &Table);
    }
  }

  Error addDefaultTarget() {
    std::optional<Target> Found;
    if (Error Failure = findDefaultTarget(Result).moveInto(Found))
      return Failure;
    if (Found)
      addTarget(std::move(*Found), nullptr);
    return Error::success();
  }

  Error addDefaultTests() {
    std::vector<Target> Found;
    if (Error Failure = findDefaultTests(Result).moveInto(Found))
      return Failure;
    for (Target &Test : Found)
      addTarget(std::move(Test), nullptr);
    return Error::success();
  }

  void readTargets() {
    readTargetsOfKind("library", TargetKind::StaticLibrary);
    readTargetsOfKind("executable", TargetKind::Executable);
    if (!File.failed() && Result.Targets.empty())
      if (Error Failure = addDefaultTarget())
        File.fail(*Top.find("package"), toString(std::move(Failure)));
    readTargetsOfKind("test", TargetKind::Test);
    if (!File.failed() && !Top.find("test"))
      if (Error Failure = addDefaultTests())
        File.fail(*Top.find("package"), toString(std::move(Failure)));
    readUses();
  }

  bool reaches(const Target &From, const Target &To, StringSet<> &Seen) const {
    return &From == &To || (Seen.insert(From.Name).second && any_of(From.Uses, [&](StringRef Name) {
                              return reaches(*Result.findTarget(Name), To, Seen);
                            }));
  }

  void readUses() {
    std::vector<std::string> Libraries;
    for (const Target &Candidate : Result.Targets)
      if (Candidate.isLibrary())
        Libraries.push_back(Candidate.Name);

    for (auto [User, Table] : zip_equal(Result.Targets, TargetTables)) {
      if (!Table.find("uses") && !User.isLibrary())
        User.Uses = Libraries;
      for (const TomlString *Name : Table.strings("uses")) {
        if (!is_contained(Libraries, Name->get()))
          return File.fail(*Name, "this package has no library '" + Name->get() + "'" +
                                      suggest(Name->get(), Libraries, "its libraries"));
        if (StringSet<> Seen; reaches(*Result.findTarget(Name->get()), User, Seen))
          return File.fail(*Name,
                           "library '" + User.Name + "' uses itself through '" + Name->get() + "'");
        User.Uses.push_back(Name->get());
      }
    }
  }

  TomlFile File;
  TomlTable Top;
  Package Result;
  /// One for each of `Result.Targets`.
  std::vector<TomlTable> TargetTables;
};

} // namespace

std::string Target::fileName() const {
  if (!isLibrary())
    return Name;
  return "lib" + Name + (Kind == TargetKind::SharedLibrary ? ".so" : ".a");
}

const Target *Package::findTarget(StringRef TargetName) const {
  auto Found = std::ranges::find(Targets, TargetName, &Target::Name);
  return Found == Targets.end() ? nullptr : &*Found;
}

Expected<Package> readPackage(StringRef Folder) { return ManifestReader(realPath(Folder)).read(); }

std::optional<std::string> nameProblem(StringRef Name) {
  if (Name.trim().empty())
    return "a name cannot be empty";
  if (Name.size() > MaxNameBytes)
    return "a name may be " + std::to_string(MaxNameBytes) + " bytes long at most";
  if (hasControlCharacter(Name) || validUtf8(Name) != Name)
    return "a name must be UTF-8, with no control characters";
  if (Name.contains('/'))
    return ("the name '" + Name + "' cannot hold '/'").str();
  if (Name.starts_with('.') || Name.starts_with('-'))
    return ("the name '" + Name + "' cannot start with '" + Name.take_front() + "'").str();
  return std::nullopt;
}

} // namespace cxo
