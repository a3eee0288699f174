// The device stages, from one file's unoptimised IR to its image.
#pragma once

#include "extract/Extract.h"
#include "ir/Diagnostic.h"

#include <memory>
#include <vector>

namespace cxo {

class Observer;

struct FinishedImage {
  /// A host module that defines the file's image, by `ImagePrefix` and the file's id. Null after an
  /// error, and if the kernels need other files.
  std::unique_ptr<llvm::Module> IR;
  std::vector<Diagnostic> Diagnostics;
};

/// Compiles the kernels of `Source`. The link step passes `OtherFiles`; what they lack is an error.
FinishedImage compileKernels(SourceModule &Source, SourceFinder OtherFiles, Observer *Watcher);

/// The stack that `compileKernels` may need, since LLVM recurses over users' code.
inline constexpr unsigned CompilerStackBytes = 256U << 20;

} // namespace cxo
