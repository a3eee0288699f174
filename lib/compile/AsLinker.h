// cxo under the name of a linker, which gives the link step to any compiler's driver:
// `g++ -B PREFIX/lib/cxo/link` finds an `ld` there that is a link to cxo.
#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

#include <string>

namespace cxo {

/// Whether `Name` is `ld`, `ld.gold` or the like.
bool isLinkerName(llvm::StringRef Name);

/// Finishes the kernels, adds the runtime and runs the real linker of that name. Returns 0 or 1.
int runAsLinker(llvm::StringRef Name, llvm::ArrayRef<std::string> Args);

} // namespace cxo
