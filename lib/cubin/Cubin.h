// The `cubin` stage: runs `ptxas`.
#pragma once

#include "cubin/Forms.h"
#include "ir/Diagnostic.h"
#include "ptx/Ptx.h"

namespace cxo {

/// One file's kernels for one architecture.
struct GpuCode {
  GpuArch Arch;
  std::string Ptx, Cubin;
  /// The largest stack frame of any function, in bytes.
  unsigned LargestFrame = 0;
  /// Those that the cubin has.
  std::vector<Form> Forms = {};
};

/// The failure for inline PTX that `ptxas` refuses, with the user's lines.
struct RejectedPtx : llvm::ErrorInfo<RejectedPtx> {
  explicit RejectedPtx(std::vector<Diagnostic> Diagnostics) : Diagnostics(std::move(Diagnostics)) {}

  void log(llvm::raw_ostream &Out) const override;
  std::error_code convertToErrorCode() const override { return llvm::inconvertibleErrorCode(); }

  static char ID;
  std::vector<Diagnostic> Diagnostics;
};

llvm::Expected<GpuCode> assemble(const PtxJob &Job, std::string Ptx, Observer *Watcher);

/// The cubin is for a device linker, and may leave functions undefined.
llvm::Expected<GpuCode> assembleRelocatable(const PtxJob &Job, std::string Ptx, Observer *Watcher);

} // namespace cxo
