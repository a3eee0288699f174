// "Did you mean" for misspelt names.
#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

#include <string>

namespace cxo {

/// A line to append to an error, newline first: "help: did you mean 'x'?" if a choice is near
/// `Typed`, otherwise "help: `Plural` are: a, b, c". Empty if there are no choices.
std::string suggest(llvm::StringRef Typed, llvm::ArrayRef<std::string> Choices,
                    llvm::StringRef Plural);

} // namespace cxo
