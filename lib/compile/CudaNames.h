// Tells someone who has written CUDA what cxo calls the same thing.
#pragma once

namespace clang {
class CompilerInstance;
}

namespace cxo {

/// Follows the first error about an undeclared `threadIdx`, `__global__` or the like with a note
/// that gives the equivalent, and refuses `__shared__`. Call it once the diagnostics have a client.
void explainCudaNames(clang::CompilerInstance &Compiler);

} // namespace cxo
