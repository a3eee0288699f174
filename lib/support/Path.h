// Paths as strings.
#pragma once

#include "llvm/ADT/StringRef.h"
#include "llvm/ADT/Twine.h"

#include <string>

namespace cxo {

std::string joinPath(const llvm::Twine &A, const llvm::Twine &B, const llvm::Twine &C = "",
                     const llvm::Twine &D = "");

/// `Path` made absolute, against `Base` or else the working folder, with no "." components.
std::string absolutePath(llvm::StringRef Path, llvm::StringRef Base = "");

/// `Path` with every link resolved, or merely absolute if it does not exist.
std::string realPath(llvm::StringRef Path);

/// The way from the folder `Base` to `Path`. Both are absolute, and `Base` has no links.
std::string relativePath(llvm::StringRef Path, llvm::StringRef Base);

/// An absolute `Path` for people to read: relative if it lies in the working folder.
std::string displayPath(llvm::StringRef Path);

/// The variable's value; empty if it is not set.
llvm::StringRef environment(const char *Name);

} // namespace cxo
