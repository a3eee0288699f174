// What a subcommand works on: the enclosing project, one of its targets, an example or one file.
#pragma once

#include "project/Manifest.h"

namespace cxo {

struct Project {
  /// Each package comes after those that it depends on, so the project's own is last.
  std::vector<Package> Packages;
  /// `target` in the project's folder, or a folder in the user's cache. Absolute.
  std::string TargetFolder;
  /// Whether the folder is the user's project, as opposed to an example's or a lone file's.
  bool InPlace = true;
  /// The target that the user named, if any.
  std::string ChosenTarget;
  /// The source file that the user named, if any, with no links.
  std::string ChosenSource;

  const Package &own() const { return Packages.back(); }
  /// Where commands run.
  const std::string &root() const { return own().Folder; }
  /// The chosen target; otherwise the tests or the other targets, as asked.
  std::vector<const Target *> chosenOr(bool Tests) const;
};

/// The nearest folder at or above `Start` that has a manifest.
std::optional<std::string> findProjectFolder(llvm::StringRef Start);

/// The folder of the project around the working folder, or an error that says how to get one.
llvm::Expected<std::string> enclosingProjectFolder();

/// The project in `Folder`, with its dependencies.
llvm::Expected<Project> loadProject(llvm::StringRef Folder);

/// Finds what the user means by `What`: nothing, a target, an example, a source file or a folder.
llvm::Expected<Project> openProject(llvm::StringRef What);

/// The folder that has a target folder for each example and lone file that was built.
llvm::Expected<std::string> cachedBuildsFolder();

/// The names of the bundled examples, sorted.
std::vector<std::string> listExamples();

} // namespace cxo
