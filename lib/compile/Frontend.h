// Runs Clang's front end on one file, in this process.
#pragma once

#include "ir/Options.h"

#include "llvm/ADT/ArrayRef.h"

namespace cxo {

class Observer;

/// `Args` follow "-cc1". `Last` says that no other file follows, so memory need not be freed.
/// Returns whether it succeeded.
bool runFrontend(llvm::ArrayRef<const char *> Args, DeviceOptions Options, Observer *Watcher,
                 bool Last);

} // namespace cxo
