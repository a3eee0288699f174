// One cxo at a time in a folder.
#pragma once

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <utility>

namespace cxo {

/// Held until it is destroyed, the process ends or the process becomes another program. The holder
/// may remove the folder.
class FolderLock {
public:
  /// Makes `Folder` if need be. Says so if it has to wait.
  static llvm::Expected<FolderLock> acquire(llvm::StringRef Folder);
  FolderLock(FolderLock &&Other) noexcept : Descriptor(std::exchange(Other.Descriptor, -1)) {}
  ~FolderLock();

  /// Whether programs started from now on hold the lock too, so that it lasts as long as they do
  /// if this process is killed.
  void shareWithChildren(bool Share) const;

private:
  explicit FolderLock(int Descriptor) : Descriptor(Descriptor) {}

  int Descriptor;
};

} // namespace cxo
