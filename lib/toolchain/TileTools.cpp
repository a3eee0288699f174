#include "toolchain/TileTools.h"

#include "support/Error.h"
#include "support/Path.h"
#include "toolchain/Toolchain.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace cxo::toolchain {
namespace {

Expected<TileAssembler> examine(const std::string &Path, StringRef Help) {
  // It names its release as `ptxas` does.
  const std::optional<VersionTuple> Version = expectedToOptional(ptxasVersion(Path));
  if (!Version)
    return failure("'" + Path + " --version' does not name a CUDA release\nhelp: " + Help);
  if (*Version < OldestTileiras)
    return failure("'" + Path + "' is from CUDA " + Version->getAsString() + ", and cxo needs " +
                   OldestTileiras.getAsString() + " or later\nhelp: " + Help);
  const std::string Real = realPath(Path);
  return TileAssembler{Path, sys::path::parent_path(sys::path::parent_path(Real)).str(), *Version};
}

std::vector<std::string> candidates() {
  std::vector<std::string> Paths;
  if (environment("CXO_SYSTEM_CUDA") != "0") {
    for (const char *Variable : {"CUDA_HOME", "CUDA_PATH"})
      if (const StringRef Root = environment(Variable); !Root.empty())
        Paths.push_back(absolutePath(joinPath(Root, "bin/tileiras")));
    Paths.push_back(onPath("tileiras").value_or("/usr/local/cuda/bin/tileiras"));
  }
  if (const std::optional<std::string> Cached = expectedToOptional(cachedTileDir()))
    Paths.push_back(joinPath(*Cached, "bin/tileiras"));
  return Paths;
}

} // namespace

Expected<std::string> cachedTileDir() {
  Expected<std::string> Cache = cacheDir();
  if (!Cache)
    return Cache.takeError();
  return joinPath(*Cache, "tileiras");
}

Expected<TileAssembler> tileiras() {
  if (const StringRef Named = environment("CXO_TILEIRAS"); !Named.empty()) {
    if (const std::optional<std::string> Path = onPath(Named); Path && sys::fs::can_execute(*Path))
      return examine(*Path, "correct CXO_TILEIRAS or unset it");
    return failure("CXO_TILEIRAS is '" + Named + "', which is not a program\n" +
                   "help: correct it or unset it");
  }
  constexpr StringLiteral Help = "run 'cxo setup' to install it for this user, or build only for "
                                 "the CPU device, with the architecture 'cpu'";
  std::string Why =
      "cannot find 'tileiras', NVIDIA's assembler for tile kernels\nhelp: " + Help.str();
  for (const std::string &Path : candidates()) {
    if (!sys::fs::can_execute(Path))
      continue;
    Expected<TileAssembler> Found = examine(Path, Help);
    if (Found)
      return Found;
    Why = toString(Found.takeError());
  }
  return failure(Why);
}

} // namespace cxo::toolchain
