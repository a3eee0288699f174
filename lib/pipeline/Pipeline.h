// The device stages, from one file's unoptimised IR to its image.
#pragma once

#include "extract/Extract.h"
#include "foreign/Exports.h"
#include "foreign/ForeignFile.h"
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

/// Compiles the kernels of `Source`. The link step passes `OtherFiles` and `Foreign`; what they
/// lack is an error.
FinishedImage compileKernels(SourceModule &Source, SourceFinder OtherFiles,
                             llvm::ArrayRef<ForeignFile> Foreign, Observer *Watcher);

struct EmittedCode {
  /// Empty after an error.
  std::string Bytes;
  std::vector<Diagnostic> Diagnostics;
};

/// Compiles the kernels and device functions of `Whole`, which needs no other file of cxo's and is
/// for one GPU, into a module for other compilers to link.
EmittedCode compileForOthers(SourceModule &Whole, llvm::ArrayRef<ForeignFile> Foreign,
                             EmitKind Kind);

/// The stack that `compileKernels` may need, since LLVM recurses over users' code.
inline constexpr unsigned CompilerStackBytes = 256U << 20;

} // namespace cxo
