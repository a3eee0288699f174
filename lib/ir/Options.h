// How one file's kernels are compiled.
#pragma once

#include "toolchain/Arch.h"

#include <string>
#include <vector>

namespace llvm {
class Module;
} // namespace llvm

namespace cxo {

struct DeviceOptions {
  ArchList Archs;
  unsigned OptLevel = 3;
  bool Fmad = true;
  bool FastMath = false;
  bool LineInfo = false;
  /// Whether kernels keep their variables and types for a debugger. `OptLevel` is then 0.
  bool Debug = false;
  bool UncheckedIndexing = false;
  bool Remarks = false;
  /// Whether the CPU device's code tells the runtime's sanitizer what it does.
  bool Sanitize = false;
  /// Names from -Wno-cxo-NAME.
  std::vector<std::string> SilencedWarnings;
  /// The host's processor and features, which the CPU device shares.
  std::string HostCpu = "x86-64", HostFeatures;
};

/// Keeps the options in the module, for the link step.
void storeOptions(const DeviceOptions &Options, llvm::Module &M);
/// The defaults if the module has none.
DeviceOptions loadOptions(const llvm::Module &M);

} // namespace cxo
