// Tells someone who has written CUDA what cxo calls the same thing.
#pragma once

namespace clang {
class DiagnosticsEngine;
}

namespace cxo {

/// Follows the first error about an undeclared `threadIdx`, `__global__` or the like with a note
/// that gives the equivalent. `Engine` must own its client.
void explainCudaNames(clang::DiagnosticsEngine &Engine);

} // namespace cxo
