// Errors that libraries return and only `main` turns into an exit code.
#pragma once

#include "llvm/ADT/Twine.h"
#include "llvm/Support/Error.h"

namespace cxo {

/// A failure (exit 1). The message starts in lower case and has no final period. Further lines,
/// each starting with "help: " or "note: ", may follow it.
inline llvm::Error failure(const llvm::Twine &Message) {
  return llvm::createStringError(llvm::inconvertibleErrorCode(), Message);
}

/// A wrong call (exit 2): an unknown option, or a value that an option does not take.
inline llvm::Error usageError(const llvm::Twine &Message) {
  return llvm::createStringError(std::make_error_code(std::errc::argument_out_of_domain), Message);
}

/// A failure whose cause has been printed already, by the compiler for example.
inline llvm::Error alreadyReported() { return failure(""); }

} // namespace cxo
