// What the launches in a kernel's file seem to pass. These are guesses, which the runtime tests.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

namespace llvm {
class Function;
} // namespace llvm

namespace cxo {

/// An integer that is a parameter or lies within one, and its bits.
struct KernelArgument {
  unsigned Param = 0, Offset = 0, Size = 0;
  std::uint64_t Value = 0;

  bool operator==(const KernelArgument &) const = default;
};

struct ExpectedLaunch {
  /// Zeros if they are not known.
  std::array<unsigned, 3> Grid = {}, Block = {};
  std::vector<KernelArgument> Arguments;

  bool operator==(const ExpectedLaunch &) const = default;
};

/// They are kept as JSON in an attribute of the kernel, and later of its entry points.
void storeLaunches(const std::vector<ExpectedLaunch> &Launches, llvm::Function &F);
std::vector<ExpectedLaunch> loadLaunches(const llvm::Function &F);

} // namespace cxo
