// Finds cxo's own files and the tools that it runs. Each lookup is lazy, so that a missing tool
// stops only the builds that need it, and each error says how to get the tool.
#pragma once

#include "llvm/Support/Error.h"
#include "llvm/Support/VersionTuple.h"

#include <optional>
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
/// The script that has gdb show the elements of slices.
llvm::Expected<std::string> gdbPrinters();
/// The folder that holds a project for each bundled example.
std::string examplesDir();

/// cxo's folder in the user's cache. It may not exist yet.
llvm::Expected<std::string> cacheDir();
/// Where `cxo setup` puts its CUDA parts, in the layout of a toolkit.
llvm::Expected<std::string> cachedCudaDir();

inline constexpr llvm::StringLiteral PtxasInToolkit = "bin/ptxas";
inline constexpr llvm::StringLiteral LibdeviceInToolkit = "nvvm/libdevice/libdevice.10.bc";

/// The `clang++` of the LLVM that cxo was built with. Clang's headers are found from this path.
std::string clangPath();
/// The folder of `stddef.h` and the other headers that come with Clang.
std::string clangHeadersDir();
llvm::Expected<std::string> llc();
llvm::Expected<std::string> ptxas();
llvm::Expected<std::string> libdevice();
llvm::Expected<std::string> computeSanitizer();
llvm::Expected<std::string> gdb();
llvm::Expected<std::string> cudaGdb();
llvm::Expected<std::string> nsightCompute();
llvm::Expected<std::string> archiver();
llvm::Expected<std::string> ninja();
llvm::Expected<std::string> pkgConfig();
llvm::Expected<std::string> pip();
/// Any other program, from PATH.
std::optional<std::string> onPath(llvm::StringRef Name);

/// The oldest CUDA whose `ptxas` cxo works with.
inline constexpr llvm::VersionTuple OldestCuda(12, 0);
/// The CUDA release of the `ptxas` at `Path`, from running it.
llvm::Expected<llvm::VersionTuple> ptxasVersion(const std::string &Path);
/// As `ptxas`, but runs it, and fails if it is older than `OldestCuda`.
llvm::Expected<std::string> usablePtxas();

} // namespace cxo::toolchain
