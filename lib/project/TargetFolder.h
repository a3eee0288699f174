// The layout of `target/`, and which files in it are cxo's:
//
//   PROFILE/         executables and libraries, among which the user may keep other files
//   .cxo/products    the list of those that cxo made
//   .cxo/PROFILE/    objects, Ninja's files and the compilation database
//
// Other tools use a folder of that name too, so cxo replaces and removes only what it has listed.
#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

#include <string>

namespace cxo {

class TargetFolder {
public:
  explicit TargetFolder(std::string Path) : Path(std::move(Path)) {}

  /// All of it is cxo's. Hold its `FolderLock` for what changes files.
  std::string state() const;
  std::string products(llvm::StringRef Profile) const;
  std::string work(llvm::StringRef Profile) const;
  /// Where, in a `work` folder, the objects of one of the project's own targets go.
  static std::string objects(llvm::StringRef Work, llvm::StringRef Target);

  /// Lists these products as cxo's, before they are made. Fails if another's file is in the way.
  llvm::Error claim(llvm::StringRef Profile, llvm::ArrayRef<std::string> FileNames) const;

  /// Removes one target's objects and product, in every profile.
  llvm::Error cleanTarget(llvm::StringRef Target, llvm::StringRef FileName) const;
  /// Removes all that cxo made, and the folders that this leaves empty.
  llvm::Error cleanAll() const;

private:
  llvm::Expected<std::vector<std::string>> readClaims() const;
  llvm::Error writeClaims(llvm::ArrayRef<std::string> Claims) const;

  std::string Path;
};

} // namespace cxo
