// Writes a plan as a Ninja file, and runs Ninja on it.
#pragma once

#include "project/Plan.h"

namespace cxo {

struct NinjaInputs {
  /// The steps to take, in a plan's order.
  std::vector<const Step *> Steps;
  std::string WorkFolder;
  /// The programs: `cxo`, and `llvm-ar` if there is an archive to make.
  std::string Cxo, Archiver;
  /// A file that every step depends on.
  std::string ToolchainStamp;
  /// A file that every step but compiling depends on.
  std::string LinkStamp;
};

llvm::Expected<std::string> renderNinjaFile(const NinjaInputs &Inputs);

struct NinjaRun {
  std::string Program, Folder, File;
  /// NAME=VALUE.
  std::vector<std::string> Environment;
  /// Zero leaves the choice to Ninja.
  int Jobs = 0;
  /// Shows each command, and why it is run.
  bool Verbose = false;
};

/// Shows progress and the steps' diagnostics on stderr. True if every step succeeded, false if one
/// failed, and an error if Ninja itself did.
llvm::Expected<bool> runNinja(const NinjaRun &Run);

} // namespace cxo
