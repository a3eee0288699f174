// Tile kernels on a GPU. They leave the pipeline once it has lowered them for any device, and go
// through CUDA Tile IR and `tileiras`. The CPU device runs them like any other kernel.
#pragma once

#include "ir/Unit.h"

#include "llvm/Support/Error.h"

namespace cxo {

class Observer;

/// One entry of one kernel for one architecture. Becomes an `abi::TileCode`.
struct TileCode {
  unsigned KernelIndex = 0, Arch = 0;
  bool CanFault = false;
  std::vector<abi::TileArgument> Arguments;
  std::string Cubin;
};

/// What `tileiras` needs to finish a `TileCode`. Holds no IR, so any thread may use it.
struct TileJob {
  TileCode Code;
  std::string File, KernelName, Bytecode;
  /// The same with source lines, to find the cause of a failure.
  std::string Located;
  Place Where;
  unsigned OptLevel = 3;
  bool LineInfo = false;
};

/// For any device, before `preconditions`: refuses tiles in kernels of threads, and makes launches
/// test what [[cxo::tile_aligned]] says.
void checkTileKernels(llvm::Module &M, Unit &U);

/// Removes the entry points of tile kernels, or those of all others, and returns whether any is
/// left.
bool keepKernels(llvm::Module &M, Unit &U, bool Tiles);

/// `Shared` is lowered for any device. Each kernel's fastest entry comes first.
std::vector<TileJob> lowerTiles(const llvm::Module &Shared, Unit &U, Observer *Watcher);

/// Runs `tileiras`. A failure may be a `RejectedPtx`.
llvm::Expected<std::vector<TileCode>> assembleTiles(std::vector<TileJob> Jobs, Observer *Watcher);

} // namespace cxo
