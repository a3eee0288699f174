// Compiles in process, for the subcommands that show the compiler's work.
#pragma once

#include "compile/Observer.h"
#include "project/Plan.h"

namespace cxo {

/// Takes the steps that `cxo build` would, one by one and in a temporary folder, and reports them
/// to `Watcher`. It links only where that can finish a kernel: when there are several objects. A
/// chosen source is compiled alone. Fails if `Watcher` asks for a kernel that is not there.
llvm::Error watchBuild(Project Opened, const BuildOptions &Options, Observer &Watcher);

inline constexpr const char *KernelHelp = "Only this kernel, by its C++ name or its symbol";

} // namespace cxo
