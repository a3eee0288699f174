// Brings targets up to date: what `cxo build`, `run` and `test` share.
#pragma once

#include "project/Plan.h"
#include "support/Lock.h"

namespace cxo {

struct BuildRequest {
  BuildOptions Options;
  /// Zero for as many as the machine suits.
  int Jobs = 0;
  bool Verbose = false;
  bool Timings = false;
};

struct BuildResult {
  /// The absolute path of each goal's file.
  std::vector<std::string> Products;
  /// Until it goes, no other build replaces the products.
  FolderLock Lock;
};

/// Builds `Goals`, which are the project's own targets, showing progress on stderr.
llvm::Expected<BuildResult> build(const Project &Opened, llvm::ArrayRef<const Target *> Goals,
                                  const BuildRequest &Request);

/// Removes what builds of the project have made; only the chosen target's files, if there is one.
/// False if there was nothing. Of a whole project it needs no more than the folders.
llvm::Expected<bool> clean(const Project &Opened);

/// Removes the builds of all examples and lone files.
llvm::Error cleanCachedBuilds();

} // namespace cxo
