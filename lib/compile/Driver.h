// `cxo c++`: Clang's command line, with kernels.
#pragma once

#include "llvm/ADT/ArrayRef.h"

#include <string>

namespace cxo {

class Observer;

/// Compiles and links as `clang++ Args...` would. Diagnostics go to stderr. Returns 0, 1 for a
/// failure or 2 for a wrong call.
int runCompilerDriver(llvm::ArrayRef<std::string> Args, Observer *Watcher = nullptr);

} // namespace cxo
