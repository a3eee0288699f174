// The lists of architectures that `__cxo_arch_in` and `__cxo_require` take.
#pragma once

#include "toolchain/Arch.h"

#include <string>

namespace cxo {

/// Whether `Arch` is among `List`, as cxo/detail/primitives.hpp defines it.
bool isAmong(GpuArch Arch, llvm::StringRef List);

/// "sm_90 or later", "sm_90a or sm_100f".
std::string describeArchs(llvm::StringRef List);

} // namespace cxo
