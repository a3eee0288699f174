// A package, as its cxo.toml and its folder describe it. See docs/manifest.md.
#pragma once

#include "toolchain/Arch.h"

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <optional>
#include <string>
#include <vector>

namespace cxo {

inline constexpr llvm::StringLiteral ManifestName = "cxo.toml";

/// A value that may turn out wrong after the manifest has been read.
struct Located {
  std::string Text;
  /// "cxo.toml:3:8: ", to start a message with.
  std::string Where;
};

/// What `[build]`, a target or a profile adds to commands. Paths are as the package sees them.
struct Settings {
  std::vector<std::string> Include, Defines, Flags, LinkFlags;
  std::vector<Located> PkgConfig;
};

enum class TargetKind { Executable, StaticLibrary, SharedLibrary, Test };

struct Target {
  std::string Name;
  TargetKind Kind = TargetKind::Executable;
  std::vector<std::string> Sources;
  /// Names of libraries of the same package. They form no cycle.
  std::vector<std::string> Uses;
  Settings Own;
  /// Set for the default layout's executable, whose other sources tests can call into.
  std::string MainSource = {};

  bool isLibrary() const {
    return Kind == TargetKind::StaticLibrary || Kind == TargetKind::SharedLibrary;
  }
  /// "nbody", "libforces.a" or "libforces.so".
  std::string fileName() const;
};

struct Profile {
  int OptLevel = 2;
  int DeviceOpt = 3;
  bool Debug = false;
  bool LineInfo = false;
  bool Fmad = true;
  bool FastMath = false;
  bool UncheckedIndexing = false;
  Settings Own;
};

struct Dependency {
  std::string Name;
  Located Path;
};

struct Package {
  /// Absolute, with no links.
  std::string Folder;
  std::string Name, Version, Description;
  std::vector<std::string> Needs;
  ArchList Archs;
  std::string Standard = "gnu++20";
  Settings Common;
  std::vector<Target> Targets;
  std::vector<Dependency> Dependencies;
  Profile Release;
  Profile Debug = {.OptLevel = 0, .Debug = true, .LineInfo = true, .Own = {}};

  const Target *findTarget(llvm::StringRef TargetName) const;
};

/// Reads the manifest in `Folder` and finds the sources. An error gives the file and line.
llvm::Expected<Package> readPackage(llvm::StringRef Folder);

/// Why `Name` cannot name a package or a target, if it cannot.
std::optional<std::string> nameProblem(llvm::StringRef Name);

} // namespace cxo
