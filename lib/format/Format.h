// Formats C++ with Clang's own library, so that `cxo fmt` needs no other tool.
#pragma once

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <string>

namespace cxo {

/// `Code` in the style of the .clang-format nearest to `Path`, or else in LLVM's with 100 columns.
llvm::Expected<std::string> formatSource(llvm::StringRef Path, llvm::StringRef Code);

} // namespace cxo
