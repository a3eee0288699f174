// What a compilation found at each path that it tried, so that a later one can tell whether it
// would find the same. A path that held nothing counts too: a new file there would hide a header
// further along the include path, or change `__has_include`.
#pragma once

#include "support/Record.h"

#include "llvm/ADT/StringMap.h"

#include <map>
#include <optional>

namespace cxo::cache {

/// Unlike the time of modification, the time of the last change cannot be set back.
struct FileState {
  enum Type : std::uint8_t { Absent, Folder, File };

  Type Kind = Absent;
  std::uint64_t Device = 0, Inode = 0, Size = 0;
  /// In nanoseconds.
  std::uint64_t Modified = 0, Changed = 0;

  /// A folder has no more state than being one.
  static FileState of(llvm::StringRef Path);
  void write(RecordWriter &Out) const;
  bool operator==(const FileState &) const = default;
};

class Lookups {
public:
  /// Call it before using the file, so that a change meanwhile shows.
  void noteLookup(llvm::StringRef Path);
  void noteContent(llvm::StringRef Path, llvm::StringRef Content);
  void forget(llvm::StringRef Path) { Found.erase(Path.str()); }
  void add(const Lookups &Others) { Found.insert(Others.Found.begin(), Others.Found.end()); }

  void write(RecordWriter &Out) const;
  static Lookups read(RecordReader &In);
  /// The same with a version, for a file of their own.
  std::string asFile() const;
  /// None if the file is missing, damaged or of another version.
  static std::optional<Lookups> fromFile(llvm::StringRef Path);

private:
  friend class LookupChecker;

  struct Finding {
    FileState State;
    /// Changed so shortly before, that another change might have left the same times.
    bool Recent = false;
    /// Of the content; zero if that was not read.
    std::uint64_t Hash = 0;
  };

  std::map<std::string, Finding, std::less<>> Found;
};

/// Looks at each file once, however many compilations used it.
class LookupChecker {
public:
  /// Relative paths start at `Folder`, or else at the working folder.
  explicit LookupChecker(llvm::StringRef Folder = "") : Folder(Folder) {}

  /// A path that now holds something else, if there is one.
  std::optional<std::string> findChange(const Lookups &Earlier);

private:
  struct Present {
    FileState State;
    std::optional<std::uint64_t> Hash;
  };

  std::string Folder;
  llvm::StringMap<Present> Seen;
};

} // namespace cxo::cache
