// Finds cxo's own files and the tools that it runs. Each lookup is lazy, so that a missing tool
// stops only the builds that need it, and each error says how to get the tool.
#pragma once

#include "llvm/Support/Error.h"
#include "llvm/Support/VersionTuple.h"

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
/// The folder that holds a project for each bundled example.
std::string examplesDir();

/// cxo's folder in the user's cache. It may not exist yet.
llvm::Expected<std::string> cacheDir();
/// Where `cxo setup` puts its CUDA parts, in the layout of a toolkit.
llvm::Expected<std::string> cachedCudaDir();

/// The `clang++` of the LLVM that cxo was built with. Clang's headers are found from this path.
std::string clangPath();
llvm::Expected<std::string> llc();
llvm::Expected<std::string> ptxas();
llvm::Expected<std::string> libdevice();
llvm::Expected<std::string> archiver();
llvm::Expected<std::string> ninja();
llvm::Expected<std::string> pkgConfig();

/// The oldest CUDA whose `ptxas` cxo works with.
inline constexpr llvm::VersionTuple OldestCuda(12, 0);
/// The CUDA release of the `ptxas` at `Path`, from running it.
llvm::Expected<llvm::VersionTuple> ptxasVersion(const std::string &Path);

} // namespace cxo::toolchain
