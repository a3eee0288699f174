#include "support/File.h"

#include "support/Error.h"
#include "support/Path.h"
#include "support/Signals.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/raw_ostream.h"

#include <filesystem>

#include <unistd.h>

using namespace llvm;

namespace cxo {

Error fileError(StringRef Action, StringRef Path, std::error_code Code) {
  return failure("cannot " + Action + " '" + displayPath(Path) + "': " + Code.message());
}

Expected<std::string> readFile(StringRef Path) {
  ErrorOr<std::unique_ptr<MemoryBuffer>> Buffer = MemoryBuffer::getFileAsStream(Path);
  if (!Buffer)
    return fileError("read", Path, Buffer.getError());
  return (*Buffer)->getBuffer().str();
}

static std::error_code writeInPlace(StringRef Path, StringRef Content) {
  std::error_code Code;
  raw_fd_ostream Stream(Path, Code);
  if (Code)
    return Code;
  Stream << Content;
  Stream.close();
  Code = Stream.error();
  Stream.clear_error();
  return Code;
}

Error writeFile(StringRef Path, StringRef Content) {
  if (Error Failure = makeFolders(sys::path::parent_path(absolutePath(Path))))
    return Failure;
  // A device or a pipe, such as /dev/stdout, must be written to and not replaced.
  if (sys::fs::file_status Status; !sys::fs::status(Path, Status) && sys::fs::is_other(Status)) {
    std::error_code Code = writeInPlace(Path, Content);
    return Code ? fileError("write", Path, Code) : Error::success();
  }

  std::string Final = realPath(Path);
  std::string Draft = Final + "." + std::to_string(::getpid()) + ".tmp";
  std::error_code Code = writeInPlace(Draft, Content);
  if (!Code)
    Code = sys::fs::rename(Draft, Final);
  if (!Code)
    return Error::success();
  ::unlink(Draft.c_str());
  return fileError("write", Path, Code);
}

Error writeIfChanged(StringRef Path, StringRef Content) {
  if (expectedToOptional(readFile(Path)) == Content)
    return Error::success();
  return writeFile(Path, Content);
}

Error makeFolders(StringRef Path) {
  std::error_code Code;
  std::filesystem::create_directories(Path.str(), Code);
  return Code ? fileError("create the folder", Path, Code) : Error::success();
}

Error removeTree(StringRef Path) {
  std::error_code Code;
  std::filesystem::remove_all(Path.str(), Code);
  return Code ? fileError("remove", Path, Code) : Error::success();
}

bool nameExists(StringRef Path) {
  sys::fs::file_status Status;
  return !sys::fs::status(Path, Status, /*follow=*/false);
}

Expected<TempFolder> TempFolder::create() {
  SmallString<128> Parent;
  sys::path::system_temp_directory(/*erasedOnReboot=*/true, Parent);
  std::string Path = absolutePath(joinPath(Parent, "cxo-XXXXXX"));
  if (!::mkdtemp(Path.data()))
    return fileError("create a temporary folder in", Parent, errnoAsErrorCode());
  removeFolderOnSignal(Path);
  return TempFolder(Path);
}

TempFolder::~TempFolder() {
  if (Path.empty())
    return;
  consumeError(removeTree(Path));
  keepFolderOnSignal(Path);
}

} // namespace cxo
