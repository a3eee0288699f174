// The parts of a whole CUDA toolkit, which only device code from other compilers needs.
#pragma once

#include "llvm/Support/Error.h"

#include <string>

namespace cxo::toolchain {

/// The folder of the toolkit that has libdevice. Fails unless it has CUDA's headers too.
llvm::Expected<std::string> cudaToolkit();

/// The path of that toolkit's nvJitLink.
llvm::Expected<std::string> nvJitLink();

} // namespace cxo::toolchain
