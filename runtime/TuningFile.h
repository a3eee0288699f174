// The text file in which the tuner keeps its results, an entry to a line.
//
//   cxo-tuning 1
//   gemm | NVIDIA H200 (132) | 4096x4096x4096 | wide | 3f2a91c0 | 0.181 ms
//
// People commit, merge and edit it. So a line stands alone, a later one overrides an earlier one,
// and saving changes no line but the entry's own. Trouble with the file is reported on stderr.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace cxo::rt {

struct TuningEntry {
  /// These three say what was tuned.
  std::string Family, Device;
  std::vector<std::size_t> Size;
  std::string Variant;
  /// A hash of the variants that it was chosen from.
  std::uint32_t Stamp = 0;
};

/// Whether `Name` can stand in the file and in CXO_VARIANT.
bool isTuningName(std::string_view Name);

/// "4096x4096", or "-" for no numbers.
std::string spellSize(const std::vector<std::size_t> &Size);

/// In the file's order. A missing file has none.
std::vector<TuningEntry> readTuningFile(const std::filesystem::path &File);

/// Adds the entry, or replaces those for the same problem. Other processes may read or save at the
/// same time. A file that is not a tuning file of this version is left alone.
void saveTuningEntry(const std::filesystem::path &File, const TuningEntry &Entry, double Seconds);

} // namespace cxo::rt
