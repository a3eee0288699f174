// The project that `cxo new` makes.
#pragma once

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

namespace cxo {

/// Whether its program uses a stream, or lazy operations and a coroutine.
enum class ProjectKind { Plain, Async };

/// Makes a project named after `Folder`, which must be new or empty. A failure leaves nothing.
llvm::Error createProject(llvm::StringRef Folder, ProjectKind Kind);

} // namespace cxo
