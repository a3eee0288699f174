// The project that `cxo new` makes.
#pragma once

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

namespace cxo {

/// Makes a project named after `Folder`, which must be new or empty. A failure leaves nothing.
llvm::Error createProject(llvm::StringRef Folder);

} // namespace cxo
