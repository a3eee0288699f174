#include "cache/Lookups.h"

#include "support/File.h"
#include "support/Path.h"

#include "llvm/Support/xxhash.h"

#include <chrono>

#include <sys/stat.h>

using namespace llvm;

namespace cxo::cache {
namespace {

constexpr StringLiteral FileHeader = "cxo lookups 1";

/// More than the coarsest tick of a file system's clock.
constexpr std::chrono::seconds SettlingTime(3);

std::uint64_t nanoseconds(const timespec &Time) {
  return static_cast<std::uint64_t>(Time.tv_sec) * 1'000'000'000 + Time.tv_nsec;
}

bool isRecent(const FileState &State) {
  return std::chrono::nanoseconds(State.Changed) + SettlingTime >
         std::chrono::system_clock::now().time_since_epoch();
}

} // namespace

FileState FileState::of(StringRef Path) {
  struct stat Status{};
  if (::stat(Path.str().c_str(), &Status) != 0)
    return {};
  if (S_ISDIR(Status.st_mode))
    return {Folder};
  return {File,
          Status.st_dev,
          Status.st_ino,
          static_cast<std::uint64_t>(Status.st_size),
          nanoseconds(Status.st_mtim),
          nanoseconds(Status.st_ctim)};
}

void FileState::write(RecordWriter &Out) const {
  Out.number(Kind);
  if (Kind == File)
    Out.number(Device).number(Inode).number(Size).number(Modified).number(Changed);
}

void Lookups::noteLookup(StringRef Path) {
  if (Found.contains(Path))
    return;
  const FileState State = FileState::of(Path);
  Found[Path.str()] = {State, isRecent(State)};
}

void Lookups::noteContent(StringRef Path, StringRef Content) {
  if (std::uint64_t &Hash = Found[Path.str()].Hash; Hash == 0)
    Hash = xxh3_64bits(Content);
}

void Lookups::write(RecordWriter &Out) const {
  Out.number(Found.size());
  for (const auto &[Path, Each] : Found) {
    Each.State.write(Out.text(Path));
    if (Each.State.Kind == FileState::File)
      Out.number(Each.Recent).number(Each.Hash);
  }
}

Lookups Lookups::read(RecordReader &In) {
  Lookups Result;
  for (std::size_t Left = In.count(); Left > 0; --Left) {
    Finding &Each = Result.Found.try_emplace(Result.Found.end(), In.text().str())->second;
    const std::uint64_t Kind = In.number();
    if (Kind == FileState::Folder)
      Each.State.Kind = FileState::Folder;
    if (Kind == FileState::File)
      Each = {{FileState::File, In.number(), In.number(), In.number(), In.number(), In.number()},
              In.number() != 0,
              In.number()};
  }
  return Result;
}

std::string Lookups::asFile() const {
  RecordWriter Out;
  write(Out.text(FileHeader));
  return std::move(Out).take();
}

std::optional<Lookups> Lookups::fromFile(StringRef Path) {
  const std::string Bytes = expectedToOptional(readFile(Path)).value_or("");
  RecordReader In(Bytes);
  if (In.text() != FileHeader)
    return std::nullopt;
  Lookups Result = read(In);
  return In.failed() ? std::nullopt : std::optional(std::move(Result));
}

std::optional<std::string> LookupChecker::findChange(const Lookups &Earlier) {
  for (const auto &[Path, Then] : Earlier.Found) {
    const auto Where = [&] { return Path.starts_with('/') ? Path : joinPath(Folder, Path); };
    const auto [Known, IsNew] = Seen.try_emplace(Path);
    Present &Now = Known->second;
    if (IsNew)
      Now.State = FileState::of(Where());
    if (Now.State == Then.State && (!Then.Recent || !Then.Hash))
      continue;
    if (!Then.Hash || Now.State.Kind != FileState::File || Now.State.Size != Then.State.Size)
      return Path;
    if (!Now.Hash)
      Now.Hash = xxh3_64bits(expectedToOptional(readFile(Where())).value_or(""));
    if (Now.Hash != Then.Hash)
      return Path;
  }
  return std::nullopt;
}

} // namespace cxo::cache
