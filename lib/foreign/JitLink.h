// Links kernels to device code that cxo cannot read, through NVIDIA's nvJitLink.
#pragma once

#include "cubin/Cubin.h"
#include "foreign/ForeignFile.h"

namespace cxo {

/// As `assemble`. The result has no PTX, since that would lack the other files' functions.
llvm::Expected<GpuCode> assembleAndLink(const PtxJob &Job, std::string Ptx,
                                        llvm::ArrayRef<ForeignFile> Files, Observer *Watcher);

} // namespace cxo
