#include "support/Lock.h"

#include "support/Console.h"
#include "support/File.h"
#include "support/Path.h"

#include "llvm/Support/Errno.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

using namespace llvm;

namespace cxo {

static bool isStillNamed(int Descriptor, const std::string &Path) {
  struct stat Open = {}, Named = {};
  return ::fstat(Descriptor, &Open) == 0 && ::stat(Path.c_str(), &Named) == 0 &&
         Open.st_dev == Named.st_dev && Open.st_ino == Named.st_ino;
}

Expected<FolderLock> FolderLock::acquire(StringRef Folder) {
  const std::string Path = joinPath(Folder, "lock");
  // The last holder may be removing the folder at any point of this, so a few failures are normal.
  int FailuresLeft = 8;
  while (true) {
    Error Failure = makeFolders(Folder);
    FolderLock Lock(::open(Path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
    if (Lock.Descriptor < 0) {
      std::error_code Code = errnoAsErrorCode();
      if (--FailuresLeft == 0)
        return Failure ? std::move(Failure) : fileError("write", Path, Code);
      consumeError(std::move(Failure));
      continue;
    }
    consumeError(std::move(Failure));

    if (::flock(Lock.Descriptor, LOCK_EX | LOCK_NB) != 0) {
      if (errno == EWOULDBLOCK)
        printStatus("Waiting", "for another cxo to finish in " + displayPath(Folder));
      if (sys::RetryAfterSignal(-1, ::flock, Lock.Descriptor, LOCK_EX) != 0)
        return fileError("lock", Path, errnoAsErrorCode());
    }
    if (isStillNamed(Lock.Descriptor, Path))
      return Lock;
  }
}

FolderLock::~FolderLock() {
  if (Descriptor >= 0)
    ::close(Descriptor);
}

void FolderLock::shareWithChildren(bool Share) const {
  ::fcntl(Descriptor, F_SETFD, Share ? 0 : FD_CLOEXEC);
}

} // namespace cxo
