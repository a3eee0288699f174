// The architectures that cxo compiles for.
#pragma once

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <optional>
#include <string>
#include <vector>

namespace cxo {

/// `sm_90`, `sm_90a` or `sm_100f`.
struct GpuArch {
  unsigned Number = 0;
  /// 0, 'a' (this chip only) or 'f' (this family only).
  char Suffix = 0;

  std::string name() const;
  /// The first PTX ISA version that knows the architecture: 78 for PTX 7.8.
  unsigned lowestPtxVersion() const;
  auto operator<=>(const GpuArch &) const = default;
};

/// Every architecture that cxo knows, in ascending order.
llvm::ArrayRef<GpuArch> knownGpuArchs();

/// The value of `--arch` or `--offload-arch`. The default is `native,cpu`.
struct ArchList {
  /// Sorted, with no repeats.
  std::vector<GpuArch> Gpus;
  bool Native = true;
  bool Cpu = true;

  /// The text that `parseArchList` reads back.
  std::string str() const;
};

/// Reads a comma-separated list. An unknown name is a usage error that suggests the nearest one.
llvm::Expected<ArchList> parseArchList(llvm::StringRef Text);

/// The architecture of the first local GPU, without a suffix; none with no driver or no GPU.
/// A driver that is present and fails is an error. CXO_NATIVE_ARCH (`sm_NN` or `none`) answers
/// without asking the driver. A GPU newer than cxo counts as the last architecture before it.
llvm::Expected<std::optional<GpuArch>> localGpuArch();

} // namespace cxo
