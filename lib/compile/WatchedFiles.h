// The file system as Clang sees it: the real one, with a note of every lookup.
#pragma once

#include "cache/Lookups.h"

#include "llvm/Support/VirtualFileSystem.h"

namespace cxo {

class WatchedFiles : public llvm::vfs::ProxyFileSystem {
public:
  WatchedFiles() : ProxyFileSystem(llvm::vfs::getRealFileSystem()) {}

  /// Makes `Path` seem to hold `Bytes`, which must outlive its readers.
  void provide(llvm::StringRef Path, llvm::StringRef Bytes);

  llvm::ErrorOr<llvm::vfs::Status> status(const llvm::Twine &Path) override;
  bool exists(const llvm::Twine &Path) override { return static_cast<bool>(status(Path)); }
  llvm::ErrorOr<std::unique_ptr<llvm::vfs::File>> openFileForRead(const llvm::Twine &Path) override;

  cache::Lookups Seen;

private:
  std::string ProvidedPath;
  llvm::vfs::InMemoryFileSystem Provided;
};

} // namespace cxo
