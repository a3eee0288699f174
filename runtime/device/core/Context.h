// The hidden context of a launch, by its type on each device.
#pragma once

#include "runtime/Abi.h"
#include "runtime/CpuCalls.h"

#include <cxo/detail/primitives.hpp>

/// Defines a primitive that vanishes into its caller, along with the branch for the other device.
#define CXO_PRIMITIVE extern "C" [[gnu::always_inline, gnu::nodebug]]

namespace cxo::core {

/// Only on the CPU device.
CXO_INLINE const abi::CpuBlock *cpuBlock() {
  return static_cast<const abi::CpuBlock *>(__cxo_context());
}

/// Only on a GPU. Null in an entry point that others launch.
CXO_INLINE abi::StreamState *gpuStream() {
  return static_cast<abi::StreamState *>(__cxo_context());
}

} // namespace cxo::core
