// Makes ahead of time the forms of kernels that the runtime would: see `abi::Form`.
#pragma once

#include "ir/ExpectedLaunch.h"
#include "ir/Unit.h"
#include "ptx/Ptx.h"

namespace cxo {

struct GpuCode;

/// Becomes an `abi::Form`.
struct Form {
  unsigned KernelIndex = 0;
  /// The entry that it is a copy of.
  std::string Source;
  Variant Entry;
  ExpectedLaunch Fixed;
};

/// Those that are worth making for the current target.
std::vector<Form> planForms(const llvm::Module &M, const Unit &U);

/// Like `assemble`, but the cubin also gets those of the forms that can be made.
llvm::Expected<GpuCode> assembleWithForms(const PtxJob &Job, std::string Ptx,
                                          std::vector<Form> Forms, Observer *Watcher);

} // namespace cxo
