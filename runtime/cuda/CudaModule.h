// An image loaded on a GPU.
#pragma once

#include "runtime/cuda/CudaDevice.h"

#include <atomic>
#include <mutex>
#include <vector>

namespace cxo::rt::cuda {

/// A kernel or one of its variants, as the driver knows it.
struct EntryPoint {
  FunctionHandle Handle = nullptr;
  /// As in `abi::Variant`.
  unsigned Merged = 1, Axis = 0;
  unsigned MaxThreads = 0;
  bool Faultless = false;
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

  /// That of the code which was loaded.
  unsigned arch() const { return Code->Arch; }

  [[noreturn]] void refuseCooperative(const Launch &Work);

  /// The whole stack of a thread in a prepared kernel that may grow its own by `Growth`.
  std::size_t stackNeeded(const Launch &Work, std::size_t Growth) const;

private:
  struct Function {
    /// The next four members are set before this one.
    std::atomic<FunctionHandle> Handle = nullptr;
    unsigned MaxThreads = 0, StaticShared = 0, LocalBytes = 0;
    /// Those in the cubin. Of the ones that serve a launch, the last is the fastest.
    std::vector<EntryPoint> Variants;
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
};

} // namespace cxo::rt::cuda
