// The checks of `cxo doctor`.
#pragma once

#include "llvm/ADT/STLFunctionalExtras.h"

#include <string>

namespace cxo {

enum class Health {
  Ok,
  /// Not there, and not needed.
  Absent,
  /// Not tried, because of an earlier finding.
  Skipped,
  /// Wrong, but builds work.
  Warning,
  /// Stops `cxo build` in the working folder.
  Broken,
};

struct Finding {
  std::string Name;
  Health State = Health::Ok;
  std::string Detail;
  /// Never empty for a warning or worse.
  std::string Fix;
};

/// Reports each check as it is made. Every check is reported, whatever is missing.
void examineMachine(llvm::function_ref<void(const Finding &)> Report);

} // namespace cxo
