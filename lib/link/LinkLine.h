// What the link step needs of the command line that GNU ld, gold, lld and mold share.
#pragma once

#include "llvm/ADT/ArrayRef.h"

#include <string>
#include <vector>

namespace cxo {

struct LinkLine {
  struct File {
    /// Empty for a library that was not found.
    std::string Path;
    /// Under --whole-archive.
    bool Whole = false;
  };

  /// In order. The value of an unknown option may be among them.
  std::vector<File> Files;
  /// The symbols of -u, and those of --wrap.
  std::vector<std::string> Required, Wrapped;
};

/// `Given` follow the linker's name.
LinkLine readLinkLine(llvm::ArrayRef<std::string> Given);

} // namespace cxo
