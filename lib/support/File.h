// Reading and writing files. Every error names the path.
#pragma once

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <string>

namespace cxo {

/// "cannot `Action` '`Path`': the system's reason".
llvm::Error fileError(llvm::StringRef Action, llvm::StringRef Path, std::error_code Code);

llvm::Expected<std::string> readFile(llvm::StringRef Path);

/// Replaces the file in one step, making its folders if need be.
llvm::Error writeFile(llvm::StringRef Path, llvm::StringRef Content);

/// As `writeFile`, but a file with that content already keeps its time.
llvm::Error writeIfChanged(llvm::StringRef Path, llvm::StringRef Content);

llvm::Error makeFolders(llvm::StringRef Path);

/// Removes a file, a link, or a folder with all that is in it. Links are never followed, and a path
/// that does not exist is no error.
llvm::Error removeTree(llvm::StringRef Path);

/// Whether the name is taken, if only by a dangling link.
bool nameExists(llvm::StringRef Path);

/// A new folder in the system's place for temporary files, removed with this object.
class TempFolder {
public:
  static llvm::Expected<TempFolder> create();
  TempFolder(TempFolder &&Other) noexcept : Path(std::exchange(Other.Path, "")) {}
  ~TempFolder();

  const std::string &path() const { return Path; }

private:
  explicit TempFolder(std::string Path) : Path(std::move(Path)) {}

  std::string Path;
};

} // namespace cxo
