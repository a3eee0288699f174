// The `cubin` stage: runs `ptxas`.
#pragma once

#include "ptx/Ptx.h"

namespace cxo {

/// One file's kernels for one architecture.
struct GpuCode {
  GpuArch Arch;
  std::string Ptx, Cubin;
  /// The largest stack frame of any function, in bytes.
  unsigned LargestFrame = 0;
};

llvm::Expected<GpuCode> assemble(const PtxJob &Job, std::string Ptx, Observer *Watcher);

} // namespace cxo
