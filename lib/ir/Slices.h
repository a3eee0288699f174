// Finds a kernel's slices in its entry point.
#pragma once

#include "ir/KernelInfo.h"

namespace llvm {
class Value;
} // namespace llvm

namespace cxo {

/// If `V` is the pointer that the launch put in one of the kernel's slices, that slice's index.
std::optional<unsigned> sliceAt(const llvm::Value &V, const KernelInfo &Info);

} // namespace cxo
