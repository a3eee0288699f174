// The difference between two texts.
#pragma once

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <string>

namespace cxo {

/// The hunks that the system's `diff -u` prints, without the two lines that name the files.
llvm::Expected<std::string> unifiedDiff(llvm::StringRef Before, llvm::StringRef After);

} // namespace cxo
