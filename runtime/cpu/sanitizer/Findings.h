// Prints what the sanitizer finds, and makes the program fail for it.
#pragma once

#include "runtime/Abi.h"

#include <atomic>
#include <cstdint>
#include <set>
#include <string>
#include <tuple>
#include <vector>

namespace cxo::rt::cpu::sanitizer {

enum class Tool : std::uint8_t { Memcheck, Racecheck, Initcheck, Synccheck };

/// A line of a finding.
struct Remark {
  const abi::Site &Where;
  std::string Text;
};

class Findings {
public:
  /// Reads CXO_SANITIZE, and ends the process if that is wrong. There is one, which lasts for good.
  Findings();

  /// Nothing can go on after a bad address, so `Memcheck` always runs.
  bool runs(Tool Asked) const { return Tools >> static_cast<unsigned>(Asked) & 1; }

  /// True once for a tool, a kernel and a pair of lines in either order.
  bool isNew(Tool By, const char *Kernel, const abi::Site &One, const abi::Site &Other);
  /// The first line is the error, and the others its notes.
  void print(Tool By, const std::vector<Remark> &Lines);

private:
  void summarise() const;

  unsigned Tools = 1U << static_cast<unsigned>(Tool::Memcheck);
  std::set<std::tuple<Tool, const char *, const abi::Site *, const abi::Site *>> Seen;
  std::atomic<std::uint64_t> Count = 0;
};

} // namespace cxo::rt::cpu::sanitizer
