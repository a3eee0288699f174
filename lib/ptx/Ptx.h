// The `ptx` stage: runs `llc`. It is a program of its own, so that its crash is an error and not
// ours.
#pragma once

#include "ir/Options.h"

#include "llvm/Support/Error.h"
#include "llvm/Support/VersionTuple.h"

#include <string>

namespace cxo {

class Observer;
struct Unit;

/// All that the tools need. It holds no IR objects, so another thread may take it.
struct PtxJob {
  std::string File, Bitcode;
  GpuArch Arch;
  unsigned PtxVersion = 0;
  DeviceOptions Options;
};

std::string bitcodeOf(const llvm::Module &M);

PtxJob makePtxJob(const llvm::Module &M, const Unit &U);

/// If `llc` fails, the error names a file that keeps its input.
llvm::Expected<std::string> emitPtx(const PtxJob &Job, Observer *Watcher);

/// `Ptx` without the instructions that `ptxas` gets wrong.
std::string repairPtx(llvm::StringRef Ptx);

/// Raises the PTX's `.version` to `Needed`. Returns whether it was lower.
bool raisePtxVersion(std::string &Ptx, llvm::VersionTuple Needed);

/// Saves the input that a tool failed on, and returns a line that says where.
std::string keepEvidence(llvm::StringRef Content, llvm::StringRef Extension);

} // namespace cxo
