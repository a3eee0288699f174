// The parts of a whole CUDA toolkit, which only device code from other compilers needs.
#pragma once

#include "toolchain/Arch.h"

#include "llvm/Support/Error.h"

#include <string>
#include <vector>

namespace cxo::toolchain {

/// The folder of the toolkit that has libdevice. Fails unless it has CUDA's headers too.
llvm::Expected<std::string> cudaToolkit();

/// The options with which stock Clang reads the device code of a .cu file.
std::vector<std::string> clangCudaFlags(llvm::StringRef Toolkit, GpuArch Arch);

/// The path of that toolkit's nvJitLink.
llvm::Expected<std::string> nvJitLink();

} // namespace cxo::toolchain
