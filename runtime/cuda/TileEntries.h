// The GPU code of an image's tile kernels, where each entry has a cubin of its own.
#pragma once

#include "runtime/cuda/CudaDevice.h"

#include <atomic>
#include <mutex>
#include <vector>

namespace cxo::rt::cuda {

class TileEntries {
public:
  TileEntries(CudaDevice &Gpu, const abi::Image &Image);

  struct Entry {
    const abi::TileCode &Code;
    FunctionHandle Handle;
  };

  /// The fastest that serves these arguments, or with none, the fastest. Loads it if need be. The
  /// device's context must be current.
  Entry choose(std::uint64_t KernelIndex, void *const *Arguments);

private:
  FunctionHandle load(const abi::Kernel &Kernel, const abi::TileCode &Code);

  CudaDevice &Gpu;
  const abi::Image &Image;
  std::mutex Lock;
  /// For each kernel, one for each of its codes.
  std::vector<std::vector<std::atomic<FunctionHandle>>> Handles;
};

} // namespace cxo::rt::cuda
