// The options that every subcommand which compiles has.
#pragma once

#include "CommandLine.h"
#include "project/Build.h"

namespace cxo {

class BuildArguments {
public:
  /// What to work on, and how to compile it. Declare the subcommand's own options first.
  void declare(OptionTable &Table);
  /// The same, and the options of a build through Ninja.
  void declareWithJobs(OptionTable &Table);

  /// Checks the options and opens the project. Then `Request` is complete.
  llvm::Expected<Project> open();
  bool asksForRelease() const { return Release; }

  BuildRequest Request;

private:
  std::string What;
  std::vector<std::string> Archs;
  std::optional<int> Jobs;
  bool Release = false;
};

inline constexpr const char *WhatHelp =
    "A target, an example, a .cpp file or a project's folder; by default, the enclosing project";

/// The error for a project with nothing to compile.
llvm::Error noTargets(const Project &Opened);

/// The program to run: the one named; else the only one; else the one named after the package.
llvm::Expected<const Target *> chooseProgram(const Project &Opened);

} // namespace cxo
