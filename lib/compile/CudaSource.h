// Compiles the device functions of a .cu file.
#pragma once

#include "foreign/ForeignFile.h"
#include "ir/Options.h"

namespace cxo {

struct CudaJob {
  std::string Path;
  /// The same after -ffile-prefix-map.
  std::string RecordedName;
  /// For Clang and nvcc alike.
  std::vector<std::string> Flags;
  /// The options that map prefixes, which nvcc lacks.
  std::vector<std::string> PrefixMaps;
  /// Tells the compilation from the others of a program, whichever folder it runs in.
  std::string Identity;
  DeviceOptions Options;
  /// Asks for PTX.
  bool UseNvcc = false;
  /// Whether system headers count as prerequisites.
  bool ListsSystemHeaders = true;
};

struct CompiledForeign {
  ForeignFile File;
  /// What was read, escaped for Make.
  std::vector<std::string> Prerequisites;
};

/// To bitcode, with Clang; or to PTX, with a warning, if only nvcc takes the file.
llvm::Expected<CompiledForeign> compileCudaSource(const CudaJob &Job);

/// In place of code, the result has the text that is compiled for each architecture. ccache takes
/// equal text for equal objects.
llvm::Expected<CompiledForeign> preprocessCudaSource(const CudaJob &Job);

} // namespace cxo
