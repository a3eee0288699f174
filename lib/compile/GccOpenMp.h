// -fopenmp=libgomp says that the program links with GCC's OpenMP library, which Clang's code cannot
// use. Clang would ignore every directive, and leave parallel loops serial without a word. cxo
// compiles the directives that need no library, such as `simd` and `atomic`, and refuses the rest.
#pragma once

#include "ir/Diagnostic.h"

namespace llvm {
class Module;
} // namespace llvm

namespace cxo {

/// An error at the first directive of `Host` that needs LLVM's library, if there is one.
std::vector<Diagnostic> checkForGccOpenMp(const llvm::Module &Host);

} // namespace cxo
