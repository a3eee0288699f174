#include "compile/WatchedFiles.h"

#include "llvm/Support/MemoryBuffer.h"

using namespace llvm;

namespace cxo {
namespace {

class WatchedFile : public vfs::File {
public:
  WatchedFile(std::unique_ptr<vfs::File> Real, std::string Path, cache::Lookups &Seen)
      : Real(std::move(Real)), Path(std::move(Path)), Seen(Seen) {}

  ErrorOr<vfs::Status> status() override { return Real->status(); }
  ErrorOr<std::string> getName() override { return Real->getName(); }
  std::error_code close() override { return Real->close(); }

  ErrorOr<std::unique_ptr<MemoryBuffer>> getBuffer(const Twine &Name, int64_t Size, bool Terminated,
                                                   bool /*Volatile*/) override {
    // A mapped file could change after it has been hashed.
    auto Buffer = Real->getBuffer(Name, Size, Terminated, /*IsVolatile=*/true);
    if (Buffer)
      Seen.noteContent(Path, (*Buffer)->getBuffer());
    return Buffer;
  }

private:
  std::unique_ptr<vfs::File> Real;
  std::string Path;
  cache::Lookups &Seen;
};

} // namespace

void WatchedFiles::provide(StringRef Path, StringRef Bytes) {
  ProvidedPath = Path;
  Provided.addFileNoOwn(Path, 0, MemoryBufferRef(Bytes, ProvidedPath));
}

ErrorOr<vfs::Status> WatchedFiles::status(const Twine &Path) {
  const std::string Name = Path.str();
  if (Name == ProvidedPath)
    return Provided.status(Name);
  Seen.noteLookup(Name);
  return ProxyFileSystem::status(Name);
}

ErrorOr<std::unique_ptr<vfs::File>> WatchedFiles::openFileForRead(const Twine &Path) {
  std::string Name = Path.str();
  if (Name == ProvidedPath)
    return Provided.openFileForRead(Name);
  Seen.noteLookup(Name);
  ErrorOr<std::unique_ptr<vfs::File>> Real = ProxyFileSystem::openFileForRead(Name);
  if (!Real)
    return Real;
  return std::make_unique<WatchedFile>(std::move(*Real), std::move(Name), Seen);
}

} // namespace cxo
