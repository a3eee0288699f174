// Finds cxo's own files and the tools that it runs. Each lookup is lazy, so that a missing tool
// stops only the builds that need it, and each error says how to get the tool.
#pragma once

#include "llvm/Support/Error.h"

#include <string>

namespace cxo::toolchain {

/// The running executable.
std::string cxoPath();
/// The folder that holds `cxo/cxo.hpp`.
std::string includeDir();
/// `libcxo_rt.a`.
llvm::Expected<std::string> runtimeLibrary();
/// `device.bc`, the device-side library.
llvm::Expected<std::string> deviceLibrary();

/// The `clang++` of the LLVM that cxo was built with. Clang's headers are found from this path.
std::string clangPath();
llvm::Expected<std::string> llc();
llvm::Expected<std::string> ptxas();
llvm::Expected<std::string> libdevice();

} // namespace cxo::toolchain
