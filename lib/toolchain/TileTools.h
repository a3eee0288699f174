// Finds `tileiras`, NVIDIA's assembler for tile kernels.
#pragma once

#include "llvm/Support/Error.h"
#include "llvm/Support/VersionTuple.h"

#include <string>

namespace cxo::toolchain {

/// The first that compiles for sm_90, and the version of the bytecode that cxo writes.
inline constexpr llvm::VersionTuple OldestTileiras(13, 3);

struct TileAssembler {
  std::string Path;
  /// The toolkit that holds it, and the `ptxas` and libNVVM that it runs.
  std::string Root;
  llvm::VersionTuple Version;
};

/// Runs it, and fails if it is too old. An error has one line of help.
llvm::Expected<TileAssembler> tileiras();

/// Where `cxo setup` puts it, in the layout of a toolkit. It stays apart from the other parts,
/// since it needs a `ptxas` of its own release.
llvm::Expected<std::string> cachedTileDir();

} // namespace cxo::toolchain
