// An image loaded on a GPU.
#pragma once

#include "runtime/Forms.h"
#include "runtime/cuda/CudaDevice.h"
#include "runtime/cuda/TileEntries.h"

#include <atomic>
#include <mutex>
#include <vector>

namespace cxo::rt::cuda {

struct History;

/// Whether a kernel's variants serve the launch, and whether those that merge blocks do too.
inline bool takesVariants(const Launch &Work) {
  return Work.Kernel.GpuProofs.Size == 0 || Work.Proved == (1U << abi::ProofBits) - 1;
}
inline bool takesMerging(const Launch &Work) {
  return !Work.Cooperative && Work.Cluster == dim3() && Work.SharedBytes == 0;
}

/// A kernel or one of its variants, as the driver knows it.
struct EntryPoint {
  FunctionHandle Handle = nullptr;
  /// As in `abi::Variant`.
  unsigned Merged = 1, Axis = 0;
  unsigned MaxThreads = 0;
  bool Faultless = false;

  /// With no handle yet.
  static EntryPoint of(const abi::Variant &Described) {
    return {
        .Merged = Described.Merged, .Axis = Described.Axis, .Faultless = Described.Faultless != 0};
  }

  struct Placement {
    dim3 Grid;
    /// The tag's, from `abi::ProofShift` on.
    std::uint32_t TagBits;
  };

  /// How it is launched to do the work of `Grid`.
  Placement place(dim3 Grid, std::uint32_t Proved) const {
    if (Merged == 1)
      return {Grid, Proved};
    unsigned &Extent = Axis == 0 ? Grid.x : Axis == 1 ? Grid.y : Grid.z;
    const unsigned Single = Extent % Merged;
    Extent = Extent / Merged + Single;
    return {Grid, Single};
  }
};

struct ReadyForm {
  const abi::Form *Described;
  EntryPoint Entry;
};

class CudaModule final : public Module {
public:
  /// Loads the best code that the GPU and its driver take, or throws with the reason for each.
  CudaModule(CudaDevice &Gpu, abi::Image &Image);

  void *addressOf(const abi::Variable &Variable) override;
  void check(const Launch &Work) override;
  unsigned occupancy(std::uint64_t KernelIndex, dim3 Block, std::uint32_t SharedBytes) override;

  /// The function to launch, once it is known to fit the launch and has been set up for it. The
  /// device's context must be current.
  EntryPoint prepare(const Launch &Work);
  /// What `prepare` gives, or without `Merging`, the best entry that merges no blocks.
  EntryPoint entryFor(const Launch &Work, bool Merging) const;

  /// That of the code which was loaded.
  unsigned arch() const { return Code->Arch; }

  [[noreturn]] void refuseCooperative(const Launch &Work);

  /// The whole stack of a thread in a prepared kernel that may grow its own by `Growth`.
  std::size_t stackNeeded(const Launch &Work, std::size_t Growth) const;

  /// Whether a prepared kernel has anything to gain from specialisation.
  bool isSpecial(std::uint64_t KernelIndex) const { return Functions[KernelIndex].Special; }
  const std::vector<ReadyForm> &readyForms(std::uint64_t KernelIndex) const {
    return Functions[KernelIndex].Forms;
  }
  /// The specialiser's own, and guarded by its lock.
  History *&history(std::uint64_t KernelIndex) { return Functions[KernelIndex].Launches; }

  TileEntries &tiles() { return Tiles; }

  ModuleHandle handle() const { return Loaded; }
  const abi::Code &code() const { return *Code; }

private:
  struct Function {
    /// The next six members are set before this one.
    std::atomic<FunctionHandle> Handle = nullptr;
    unsigned MaxThreads = 0, StaticShared = 0, LocalBytes = 0;
    /// Those in the cubin. Of the ones that serve a launch, the last is the fastest.
    std::vector<EntryPoint> Variants;
    std::vector<ReadyForm> Forms;
    bool Special = false;
    History *Launches = nullptr;
    std::atomic<unsigned> DynamicShared = 0;
    std::atomic<bool> LargeClusters = false;
  };

  unsigned attribute(FunctionHandle Handle, FunctionAttribute Which);
  unsigned residentBlocks(const Launch &Work);
  void find(Function &Entry, const abi::Kernel &Kernel);
  bool suits(const EntryPoint &Variant, const Launch &Work) const;
  void setAttribute(const Function &Entry, FunctionAttribute Which, unsigned Value);
  void allowShared(Function &Entry, const abi::Kernel &Kernel, std::uint32_t SharedBytes);
  Function &fit(std::uint64_t KernelIndex, dim3 Block, std::uint32_t SharedBytes);

  CudaDevice &Gpu;
  ModuleHandle Loaded = nullptr;
  const abi::Code *Code = nullptr;
  std::mutex Lock;
  std::vector<Function> Functions;
  TileEntries Tiles;
};

} // namespace cxo::rt::cuda
