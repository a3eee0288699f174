// Runs Clang's front end on one file, in this process.
#pragma once

#include "ir/Options.h"

#include "llvm/ADT/ArrayRef.h"

namespace cxo {

class Observer;

struct FrontendJob {
  DeviceOptions Options;
  Observer *Watcher = nullptr;
  /// Where to write the `cache::Lookups` of the compilation, if anywhere.
  std::string LookupsFile;
  /// Whether the driver was given -fopenmp=libgomp.
  bool GccOpenMp = false;
  /// No other file follows, so memory need not be freed.
  bool Last = false;
};

/// `Args` follow "-cc1". Returns whether it succeeded.
bool runFrontend(llvm::ArrayRef<const char *> Args, const FrontendJob &Job);

} // namespace cxo
