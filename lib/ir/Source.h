// From IR back to the user's source: names, lines and call chains.
#pragma once

#include "ir/Diagnostic.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/Twine.h"

#include <string>
#include <vector>

namespace llvm {
class DIFile;
class Function;
class GlobalValue;
class Instruction;
class Module;
} // namespace llvm

namespace cxo {

struct Unit;

/// A symbol as the user wrote it, with no parameters and no long template arguments.
std::string readableName(llvm::StringRef Symbol);

/// A place within one function, which may have been inlined.
struct Frame {
  std::string Function;
  Place Where;
  /// In a system header, one of cxo's or the device library.
  bool Library = false;
};

class SourceMap {
public:
  explicit SourceMap(const llvm::Module &M);

  /// The functions that `I` has been inlined through, outermost first. Never empty.
  std::vector<Frame> framesOf(const llvm::Instruction &I) const;
  /// The innermost of those places that is not in a library, or else the innermost.
  Place userPlace(const llvm::Instruction &I) const;
  bool hasUserPlace(const llvm::Instruction &I) const;
  bool isLibrary(const llvm::Function &F) const;
  bool isLibrary(const llvm::DIFile *File) const { return LibraryFiles.contains(File); }

private:
  llvm::DenseSet<const llvm::DIFile *> LibraryFiles;
};

/// Explains how kernels reach instructions. Must not outlive a change to the module's calls.
class CallChains {
public:
  CallChains(llvm::Module &M, Unit &U);

  /// Whether any kernel reaches `G`.
  bool reaches(const llvm::GlobalValue &G) const { return Referrers.contains(&G); }

  /// A diagnostic at the user's line nearest to `I`, with a note for each call from a kernel down
  /// to `I`, and one for `Help`.
  Diagnostic describe(const llvm::Instruction &I, const llvm::Twine &Message,
                      const llvm::Twine &Help = "") const;

private:
  Unit &U;
  SourceMap Sources;
  /// For each global, an instruction on a shortest path to it; null for entry points.
  llvm::DenseMap<const llvm::GlobalValue *, const llvm::Instruction *> Referrers;
};

} // namespace cxo
