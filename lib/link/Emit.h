// `--emit`: in place of a link, one module of device code for other compilers.
#pragma once

#include "foreign/Exports.h"
#include "pipeline/Pipeline.h"

namespace cxo {

/// With the kernels and device functions that the linker's inputs define for other files, and all
/// that those reach. `Archs` must stand for one GPU.
llvm::Expected<EmittedCode> emitDeviceCode(llvm::ArrayRef<std::string> LinkerArguments,
                                           EmitKind Kind, ArchList Archs);

} // namespace cxo
