// Calls from kernels to device functions that cxo did not compile.
#pragma once

#include "foreign/ForeignFile.h"

#include "llvm/ADT/ArrayRef.h"

namespace llvm {
class Module;
} // namespace llvm

namespace cxo {

struct Unit;

/// Serves one target. The calls stay opaque while cxo's passes run, since those know only the
/// barriers, shared memory and indices of cxo's own headers.
class Imports {
public:
  /// With `LeaveOpen`, what no file defines is left for a later link.
  Imports(llvm::ArrayRef<ForeignFile> Files, bool LeaveOpen) : Files(Files), LeaveOpen(LeaveOpen) {}

  /// Before lowering: gives each undefined device function a body, or marks it as refused.
  void bind(llvm::Module &M, Unit &U);

  /// After optimisation: inlines the bitcode that is still called. Returns whether any symbol is
  /// left that only nvJitLink can find.
  bool inlineBitcode(llvm::Module &M, Unit &U) const;

private:
  llvm::ArrayRef<ForeignFile> Files;
  bool LeaveOpen;
  std::vector<std::string> Bound;
};

} // namespace cxo
