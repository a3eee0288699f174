// A file is one line: "cxo verdict 1", a hash of the key and the winner, and the winner.
#include "runtime/cuda/Verdicts.h"

#include "runtime/Error.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cinttypes>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <vector>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace cxo::rt::cuda {
namespace {

namespace fs = std::filesystem;

constexpr const char *Extension = ".verdict";

/// Empty if there can be no such file.
std::array<char, PATH_MAX> pathOf(const std::string &Folder, std::uint64_t Name) {
  std::array<char, PATH_MAX> Path = {};
  const int Size = std::snprintf(Path.data(), Path.size(), "%s/%016" PRIx64 "%s", Folder.c_str(),
                                 Name, Extension);
  if (Folder.empty() || Size < 0 || Size >= PATH_MAX)
    Path[0] = 0;
  return Path;
}

std::string lineOf(std::uint64_t Key, unsigned Winner) {
  return concat("cxo verdict 1 ", hashBytes(concat(Winner), Key), " ", Winner, "\n");
}

} // namespace

std::uint64_t hashBytes(std::string_view Bytes, std::uint64_t Hash) {
  for (const unsigned char Byte : Bytes)
    Hash = (Hash ^ Byte) * 0x100000001b3;
  return Hash;
}

std::string Verdicts::defaultFolder() {
  if (const char *Cache = ::secure_getenv("XDG_CACHE_HOME"); Cache && *Cache == '/')
    return concat(Cache, "/cxo/verdicts");
  if (const char *Home = ::secure_getenv("HOME"); Home && *Home == '/')
    return concat(Home, "/.cache/cxo/verdicts");
  return {};
}

bool Verdicts::mayHave(std::uint64_t Name) const {
  return ::access(pathOf(Folder, Name).data(), R_OK) == 0;
}

std::optional<unsigned> Verdicts::load(std::uint64_t Name, std::uint64_t Key) const {
  const int File = ::open(pathOf(Folder, Name).data(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (File < 0)
    return std::nullopt;
  std::array<char, 64> Bytes = {};
  const std::string_view Line(Bytes.data(),
                              std::max<ssize_t>(::read(File, Bytes.data(), Bytes.size()), 0));
  ::futimens(File, nullptr);
  ::close(File);

  unsigned Winner = 0;
  std::from_chars(Line.data() + (Line.rfind(' ') + 1), Line.data() + Line.size(), Winner);
  return Line == lineOf(Key, Winner) ? std::optional(Winner) : std::nullopt;
}

void Verdicts::store(std::uint64_t Name, std::uint64_t Key, unsigned Winner) const {
  const auto Path = pathOf(Folder, Name);
  if (!Path[0])
    return;
  std::error_code Ignored;
  fs::create_directories(Folder, Ignored);

  // Readers see the old file or the new one.
  const std::string Line = lineOf(Key, Winner);
  std::string Temporary = concat(Path.data(), ".XXXXXX");
  const int File = ::mkostemp(Temporary.data(), O_CLOEXEC);
  if (File < 0)
    return;
  const bool Written = ::write(File, Line.data(), Line.size()) == std::ssize(Line);
  if (::close(File) != 0 || !Written || std::rename(Temporary.c_str(), Path.data()) != 0)
    ::unlink(Temporary.c_str());
  trim();
}

void Verdicts::trim() const {
  std::vector<std::pair<fs::file_time_type, fs::path>> Files;
  std::error_code Failed, Ignored;
  for (fs::directory_iterator Each(Folder, Failed), End; !Failed && Each != End;
       Each.increment(Failed))
    // This takes in what a process that was killed has left half written.
    if (Each->path().filename().native().find(Extension) == 16)
      Files.emplace_back(fs::file_time_type(), Each->path());
  if (Files.size() <= MostFiles)
    return;

  // A quarter goes, so that the files' times are seldom needed.
  for (auto &[Time, Path] : Files)
    Time = fs::last_write_time(Path, Ignored);
  std::ranges::sort(Files, std::greater());
  for (std::size_t Index = MostFiles - MostFiles / 4; Index < Files.size(); ++Index)
    fs::remove(Files[Index].second, Ignored);
}

} // namespace cxo::rt::cuda
