// Further entry points of a kernel, among which the runtime chooses: see `abi::Variant`.
#pragma once

#include "ir/Unit.h"

namespace cxo {

/// A copy of `Entry`, named after its kernel with `Name`, and recorded as `Described` says.
llvm::Function &addVariant(llvm::Function &Entry, Unit &U, llvm::StringRef Name, Variant Described);

/// For each kernel, the entry point that a launch in bounds runs, merged blocks aside.
std::vector<llvm::Function *> usualEntries(llvm::Module &M, Unit &U);

/// Variants take time to compile, so each pass may add only so many instructions to a file.
class VariantBudget {
public:
  explicit VariantBudget(std::size_t Instructions) : Left(Instructions) {}

  bool take(std::size_t Instructions) {
    if (Instructions > Left)
      return false;
    Left -= Instructions;
    return true;
  }

private:
  std::size_t Left;
};

} // namespace cxo
