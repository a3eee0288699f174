// Installs the parts of CUDA that cxo needs from NVIDIA's packages on PyPI.
#pragma once

#include "llvm/Support/Error.h"

namespace cxo::toolchain {

/// Puts whichever of `ptxas` and libdevice is missing or too old in `cachedCudaDir()`, saying what
/// it does on stderr. pip does the download, so its settings for indexes and proxies hold.
llvm::Error installMissingCuda();

/// The same for `tileiras`.
llvm::Error installMissingTileiras();

} // namespace cxo::toolchain
