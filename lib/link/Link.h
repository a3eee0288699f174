// The link step: finishes the kernels that call into other files.
#pragma once

#include "ir/Diagnostic.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

#include <string>
#include <vector>

namespace cxo {

class Observer;

struct LinkAdditions {
  /// The bytes of an object file for each image that was missing.
  std::vector<std::string> Objects;
  /// The host's symbols that those refer to.
  std::vector<std::string> Required;
  std::vector<Diagnostic> Diagnostics;
};

llvm::Expected<LinkAdditions> finishKernels(llvm::ArrayRef<std::string> LinkerArguments,
                                            Observer *Watcher);

} // namespace cxo
