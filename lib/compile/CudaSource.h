// Compiles the device functions of a .cu file.
#pragma once

#include "foreign/ForeignFile.h"
#include "ir/Options.h"

namespace cxo {

struct CompiledForeign {
  ForeignFile File;
  /// What follows the colon in a rule for Make.
  std::string Prerequisites;
};

/// To bitcode, with Clang; or to PTX, with a warning, if only nvcc takes the file. `Flags` go to
/// either. `UseNvcc` asks for PTX.
llvm::Expected<CompiledForeign> compileCudaSource(llvm::StringRef Path,
                                                  llvm::ArrayRef<std::string> Flags,
                                                  const DeviceOptions &Options, bool UseNvcc);

} // namespace cxo
