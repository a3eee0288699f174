#include "cache/Cache.h"

#include "cache/Lookups.h"
#include "support/Error.h"
#include "support/File.h"
#include "support/Path.h"
#include "support/Trace.h"
#include "toolchain/Toolchain.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/BLAKE3.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/xxhash.h"

#include <fcntl.h>
#include <link.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

using namespace llvm;

namespace cxo::cache {
namespace {

constexpr std::uint64_t Version = 1;
constexpr std::uint64_t DefaultLimit = std::uint64_t{2} << 30;
constexpr std::size_t HeaderBytes = 32, NameBytes = 20;
constexpr StringLiteral DraftSuffix = ".draft";
/// A script can be written twice within one tick of the file system's clock.
constexpr std::uint64_t LargestScript = std::uint64_t{64} << 10;

std::optional<std::uint64_t> sizeLimit() {
  StringRef Text = environment("CXO_CACHE_SIZE");
  if (Text.empty())
    return DefaultLimit;
  std::uint64_t Count = 0;
  if (Text.consumeInteger(10, Count) || Text.size() != 1)
    return std::nullopt;
  const std::size_t Unit = StringRef("KMGT").find(toUpper(Text.front()));
  if (Unit == StringRef::npos)
    return std::nullopt;
  return SaturatingMultiply(Count, std::uint64_t{1} << (10 * (Unit + 1)));
}

std::string headerOf(StringRef Content) {
  const XXH128_hash_t Hash = xxh3_128bits(arrayRefFromStringRef(Content));
  return "CXOCACHE" + RecordWriter().number(Version).number(Hash.low64).number(Hash.high64).bytes();
}

/// Taken once, before the compiler loads libraries that only some compilations need.
const std::string &compilerIdentity() {
  static const std::string Identity = [] {
    RecordWriter Files;
    FileState::of("/proc/self/exe").write(Files);
    ::dl_iterate_phdr(
        [](dl_phdr_info *Library, std::size_t, void *Out) {
          if (StringRef(Library->dlpi_name).contains('/'))
            FileState::of(Library->dlpi_name).write(*static_cast<RecordWriter *>(Out));
          return 0;
        },
        &Files);
    return Files.bytes();
  }();
  return Identity;
}

std::optional<std::string> pathOf(const Key &Wanted) {
  if (!isOn())
    return std::nullopt;
  return joinPath(cantFail(folder()), Wanted.fileName());
}

struct StoredFile {
  sys::TimePoint<> Used;
  std::uint64_t Size = 0;
  std::string Path;

  auto operator<=>(const StoredFile &) const = default;
};

/// Entries and drafts, the one used longest ago first. Files with other names are not ours.
std::vector<StoredFile> listFiles(StringRef Folder) {
  std::vector<StoredFile> Files;
  std::error_code Code;
  for (sys::fs::directory_iterator It(Folder, Code), End; It != End && !Code; It.increment(Code)) {
    const StringRef Hash = sys::path::filename(It->path()).split('.').first;
    if (Hash.size() != 2 * NameBytes || !all_of(Hash, isHexDigit))
      continue;
    if (const ErrorOr<sys::fs::basic_file_status> Status = It->status())
      Files.push_back({Status->getLastModificationTime(), Status->getSize(), It->path()});
  }
  sort(Files);
  return Files;
}

/// Leaves room, so that the next entry does not bring another pass. Returns the bytes that stay.
std::uint64_t trim(StringRef Folder, std::uint64_t Limit) {
  const std::vector<StoredFile> Files = listFiles(Folder);
  std::uint64_t Total = 0;
  for (const StoredFile &Each : Files)
    Total += Each.Size;
  if (Total <= Limit)
    return Total;
  for (const StoredFile &Each : Files) {
    const std::uint64_t Goal = &Each == &Files.back() ? Limit : Limit / 5 * 4;
    if (Total > Goal && ::unlink(Each.Path.c_str()) == 0)
      Total -= Each.Size;
  }
  return Total;
}

/// The file "size" holds a bound on the cache's size, so that few writers have to list the folder.
void account(StringRef Folder, std::uint64_t Added, std::uint64_t Limit) {
  const int Tally = ::open(joinPath(Folder, "size").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
  const scope_exit Close([&] { ::close(Tally); });
  std::uint64_t Total = 0;
  const bool Known = Tally >= 0 && ::flock(Tally, LOCK_EX) == 0 &&
                     ::pread(Tally, &Total, sizeof Total, 0) == sizeof Total;
  Total = Known && SaturatingAdd(Total, Added) <= Limit ? Total + Added : trim(Folder, Limit);
  if (::pwrite(Tally, &Total, sizeof Total, 0) != sizeof Total)
    trace("cannot record the cache's size");
}

} // namespace

Error checkSettings() {
  compilerIdentity();
  if (const StringRef Switch = environment("CXO_CACHE"); !is_contained({"", "0", "1"}, Switch))
    return usageError("CXO_CACHE is '" + Switch + "', which is neither 0 nor 1");
  if (!sizeLimit())
    return usageError("CXO_CACHE_SIZE is '" + environment("CXO_CACHE_SIZE") +
                      "', which is not a size\nhelp: give a whole number and K, M, G or T: 500M");
  return Error::success();
}

bool isOn() {
  return environment("CXO_CACHE") != "0" && sizeLimit().value_or(0) > 0 &&
         !errorToBool(folder().takeError());
}

Expected<std::string> folder() {
  if (const StringRef Chosen = environment("CXO_CACHE_DIR"); !Chosen.empty())
    return absolutePath(Chosen);
  Expected<std::string> Root = toolchain::cacheDir();
  if (!Root)
    return Root.takeError();
  return joinPath(*Root, "compile");
}

Expected<std::uint64_t> clear() {
  Expected<std::string> Folder = folder();
  if (!Folder)
    return Folder.takeError();
  std::uint64_t Total = 0;
  for (const StoredFile &Each : listFiles(*Folder)) {
    if (const std::error_code Code = sys::fs::remove(Each.Path))
      return fileError("remove", Each.Path, Code);
    Total += Each.Size;
  }
  return Total;
}

Key::Key(StringRef Kind) : Kind(Kind) { number(Version).text(compilerIdentity()); }

void Key::tool(Expected<std::string> Path) {
  const std::string Found = expectedToOptional(std::move(Path)).value_or("");
  const FileState State = FileState::of(Found);
  State.write(text(Found));
  if (State.Size <= LargestScript)
    text(expectedToOptional(readFile(Found)).value_or(""));
}

std::string Key::fileName() const {
  return toHex(BLAKE3::hash<NameBytes>(arrayRefFromStringRef(bytes())), /*LowerCase=*/true) + "." +
         Kind;
}

std::optional<Entry> load(const Key &Wanted) {
  const std::optional<std::string> Path = pathOf(Wanted);
  if (!Path)
    return std::nullopt;
  ErrorOr<std::unique_ptr<MemoryBuffer>> File = MemoryBuffer::getFile(
      *Path, /*IsText=*/false, /*RequiresNullTerminator=*/false, /*IsVolatile=*/false, Align(8));
  if (!File)
    return std::nullopt;
  const StringRef Content = (*File)->getBuffer().substr(HeaderBytes);
  if (!(*File)->getBuffer().starts_with(headerOf(Content))) {
    trace("ignoring the damaged cache entry " + *Path);
    return std::nullopt;
  }
  ::utimensat(AT_FDCWD, Path->c_str(), nullptr, 0);
  return Entry{Content, std::move(*File)};
}

std::optional<Draft> Draft::claim(const Key &Wanted) {
  const std::optional<std::string> Path = pathOf(Wanted);
  if (!Path || errorToBool(makeFolders(sys::path::parent_path(*Path))))
    return std::nullopt;
  const int Descriptor =
      ::open((*Path + DraftSuffix).str().c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
  if (Descriptor < 0)
    return std::nullopt;
  if (::flock(Descriptor, LOCK_EX | LOCK_NB) != 0) {
    ::close(Descriptor);
    return std::nullopt;
  }
  Draft Claimed(*Path, Descriptor);
  // Its last holder may have made it the entry since it was opened.
  if (!Claimed.isStillDraft() || ::ftruncate(Descriptor, 0) != 0)
    return std::nullopt;
  return Claimed;
}

Draft::Draft(Draft &&Other) noexcept
    : Path(std::move(Other.Path)), Descriptor(std::exchange(Other.Descriptor, -1)) {}

Draft::~Draft() {
  if (Descriptor < 0)
    return;
  if (isStillDraft())
    ::unlink((Path + DraftSuffix).str().c_str());
  ::close(Descriptor);
}

bool Draft::isStillDraft() const {
  sys::fs::file_status Open, Named;
  return !sys::fs::status(Descriptor, Open) && !sys::fs::status(Path + DraftSuffix, Named) &&
         sys::fs::equivalent(Open, Named);
}

void Draft::commit(StringRef Content) {
  const std::uint64_t Size = HeaderBytes + Content.size(), Limit = sizeLimit().value_or(0);
  if (Size > Limit)
    return;
  raw_fd_ostream Out(Descriptor, /*shouldClose=*/false, /*unbuffered=*/true);
  Out << headerOf(Content) << Content;
  const bool Written = !Out.has_error();
  Out.clear_error();
  if (Written && isStillDraft() && !sys::fs::rename(Path + DraftSuffix, Path))
    account(sys::path::parent_path(Path), Size, Limit);
  else
    trace("cannot write the cache entry " + Path);
}

void store(const Key &Wanted, StringRef Content) {
  if (std::optional<Draft> Claimed = Draft::claim(Wanted))
    Claimed->commit(Content);
}

} // namespace cxo::cache
