// A kernel's C++ signature and attributes, which its IR no longer shows.
#pragma once

#include "ir/Diagnostic.h"
#include "runtime/Abi.h"

#include <array>
#include <optional>
#include <string>
#include <vector>

namespace llvm {
class Function;
} // namespace llvm

namespace cxo {

struct KernelParam {
  std::string Name;
  unsigned Size = 0, Align = 1;
  /// An integer, float, double or pointer, passed to the entry point as such and not as bytes.
  bool Scalar = false;
  /// Holds an object that the hardware must read where the launch put it.
  bool InPlace = false;

  /// No less than the alignment that the entry point gives it.
  unsigned entryAlign() const { return Scalar || Align > 8 ? Align : 8; }
};

struct KernelSlice {
  std::string Name;
  unsigned Param = 0, Offset = 0;
  std::uint64_t ElementSize = 0;
  abi::SliceKind Kind = abi::SliceKind::ReadOnly;
  bool MayAlias = false;
  /// For a tensor, the number of its dimensions; otherwise 0.
  unsigned Rank = 0;
};

/// Where one IR argument comes from. The host's ABI may split a parameter, or drop an empty one.
struct KernelPiece {
  unsigned Param = 0, Offset = 0;
  /// The argument is the parameter's address.
  bool Indirect = false;
};

/// The attributes of a tile kernel. A zero leaves the choice to `tileiras`.
struct TileHints {
  unsigned Occupancy = 0, Cluster = 0, Warps = 0;
  /// Launches must have aligned tensors.
  bool Aligned = false;
};

struct KernelInfo {
  /// The place in its file's table of kernels.
  unsigned Index = 0;
  std::string Name;
  Place Where;
  bool ExternC = false;
  std::vector<KernelParam> Params;
  std::vector<KernelSlice> Slices;
  std::vector<KernelPiece> Pieces;
  unsigned MaxThreads = 0, MinBlocks = 0;
  std::array<unsigned, 3> Cluster = {};
  /// The only shape of block that a launch may have, or zeros.
  std::array<unsigned, 3> Block = {};
  bool UncheckedIndexing = false, NoChecksInLoops = false;
  /// None for a kernel of threads.
  std::optional<TileHints> Tile;
};

void storeKernelInfo(const KernelInfo &Info, llvm::Function &F);
/// None unless `F` defines a kernel.
std::optional<KernelInfo> loadKernelInfo(const llvm::Function &F);

} // namespace cxo
