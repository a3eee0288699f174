// Keeps a kernel's floating-point results the same when some of its integers become constants.
#pragma once

#include "runtime/cuda/PtxText.h"

namespace cxo::rt::cuda::ptx {

/// Call it once the constants are `Statement::Fixed`. `Zero` is the address of 64 zero bits in
/// constant memory. Returns whether the code now uses that, or throws `Unsuitable`.
bool keepRounding(Function &Code, bool IsEntry, std::string_view Zero);

} // namespace cxo::rt::cuda::ptx
