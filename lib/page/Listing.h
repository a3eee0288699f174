// Code as lines, each with the lines of source that it came from.
#pragma once

#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <set>
#include <string>
#include <vector>

namespace cxo {

struct SourceLine {
  /// Absolute.
  std::string File;
  unsigned Number = 0;
};

struct Listing {
  struct Line {
    std::string Text;
    /// Its own line first, then those of the calls that it was inlined through.
    llvm::SmallVector<SourceLine, 1> Origins;
  };

  std::vector<Line> Lines;
  /// The files that the code says are system headers or cxo's own.
  std::set<std::string> Libraries;
};

/// Leaves out the metadata.
llvm::Expected<Listing> listIr(llvm::StringRef Text);

/// Leaves out the directives that give the lines.
Listing listPtx(llvm::StringRef Text);

/// Leaves out the comments that give the lines.
Listing listTileIr(llvm::StringRef Text);

} // namespace cxo
