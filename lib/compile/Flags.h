// cxo's own flags on Clang's command line.
#pragma once

#include "foreign/Exports.h"
#include "ir/Options.h"

#include "llvm/ADT/SmallVector.h"
#include "llvm/Support/Error.h"

namespace cxo {

struct OwnFlags {
  DeviceOptions Device;
  bool Timings = false;
  /// Whether .cu files go to nvcc without a try with Clang.
  bool UseNvcc = false;
  std::optional<EmitKind> Emit;
  /// From --write-lookups, through which `cxo build` learns what an object depends on.
  std::string LookupsFile;
};

/// Whether `Args` give `Option` to the driver itself, and not through -Xlinker or the like.
bool hasOption(llvm::ArrayRef<const char *> Args, llvm::StringRef Option);

/// Removes cxo's flags from `Args`, and returns what they say.
llvm::Expected<OwnFlags> takeOwnFlags(llvm::SmallVectorImpl<const char *> &Args);

extern const char *const CompilerHelp;

} // namespace cxo
