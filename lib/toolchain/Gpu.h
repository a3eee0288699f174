// Asks the CUDA driver, if there is one, about this machine's GPUs.
#pragma once

#include "llvm/Support/Error.h"
#include "llvm/Support/VersionTuple.h"

#include <optional>
#include <string>
#include <vector>

namespace cxo {

struct Gpu {
  std::string Name;
  /// 90 for compute capability 9.0.
  unsigned Arch = 0;
};

struct CudaDriver {
  /// The newest CUDA release that the driver supports.
  llvm::VersionTuple Version;
  std::vector<Gpu> Gpus;
};

/// None if there is no driver, or only the toolkit's stub. A driver that fails is an error.
llvm::Expected<std::optional<CudaDriver>> queryCudaDriver();

} // namespace cxo
