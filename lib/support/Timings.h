// `--timings`: where a build's time went. Each compiler appends to the file that CXO_TIMINGS names,
// and whoever started them prints one table.
#pragma once

#include "support/File.h"
#include "support/Text.h"

namespace cxo {

void recordTime(llvm::StringRef File, llvm::StringRef Stage, double Seconds);
/// Says that the cache had `What` for the file.
void recordReuse(llvm::StringRef File, llvm::StringRef What);

/// Collects the times of this process, and of those that it starts, for as long as it lives.
class Timings {
public:
  static llvm::Expected<std::unique_ptr<Timings>> start();
  explicit Timings(TempFolder Folder);
  Timings(const Timings &) = delete;
  Timings &operator=(const Timings &) = delete;
  ~Timings();

  /// On stderr.
  void print() const;

private:
  TempFolder Folder;
  Stopwatch Clock;
};

} // namespace cxo
