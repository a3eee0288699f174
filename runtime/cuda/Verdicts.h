// What earlier runs found, a file for each kernel and set of values. The driver keeps the code that
// it assembles in a cache of its own, so a wrong file here can cost only time.
//
// Processes may share the folder. Nothing here fails: what cannot be read is missing, and what
// cannot be written is not kept.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace cxo::rt::cuda {

/// FNV-1a.
std::uint64_t hashBytes(std::string_view Bytes, std::uint64_t Hash = 0xcbf29ce484222325);

class Verdicts {
public:
  /// In place of a winner: the candidates were built, and the trial did not end.
  static constexpr unsigned Open = 99;

  /// `$XDG_CACHE_HOME/cxo/verdicts`, or the same in `~/.cache`. Empty if there is neither.
  static std::string defaultFolder();

  explicit Verdicts(std::string Folder, std::size_t MostFiles = 2048)
      : Folder(std::move(Folder)), MostFiles(MostFiles) {}

  /// Whether there is a file of that name. Allocates nothing.
  bool mayHave(std::uint64_t Name) const;
  /// `Key` is a hash of all that the verdict follows from.
  std::optional<unsigned> load(std::uint64_t Name, std::uint64_t Key) const;
  /// Past the limit, removes the files that were used longest ago.
  void store(std::uint64_t Name, std::uint64_t Key, unsigned Winner) const;

private:
  void trim() const;

  std::string Folder;
  std::size_t MostFiles;
};

} // namespace cxo::rt::cuda
