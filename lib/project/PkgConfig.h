// The flags of pkg-config modules.
#pragma once

#include "project/Manifest.h"

namespace cxo {

struct ModuleFlags {
  std::vector<std::string> Compile, Link;
};

/// Include folders become system ones, so that a library's warnings stay quiet, and library folders
/// are searched at run time too.
llvm::Expected<ModuleFlags> queryPkgConfig(const Located &Module);

} // namespace cxo
