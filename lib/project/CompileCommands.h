// compile_commands.json, for clangd and other tools built on stock Clang.
#pragma once

#include "project/Plan.h"

namespace cxo {

/// Writes the database in the plan's work folder. In the user's own project it links to it from the
/// root, unless another tool's file is there.
llvm::Error writeCompileCommands(const Project &Opened, const Plan &Planned);

/// Removes that link from the folder `Root`, if it is cxo's.
llvm::Error removeCompileCommandsLink(llvm::StringRef Root);

} // namespace cxo
