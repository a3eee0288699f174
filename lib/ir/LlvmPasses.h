// Runs LLVM's own passes, and makes the target machines that guide them.
#pragma once

#include "toolchain/Arch.h"

#include "llvm/ADT/StringRef.h"

#include <memory>
#include <optional>

namespace llvm {
class Function;
class Module;
class TargetMachine;
} // namespace llvm

namespace cxo {

struct DeviceOptions;
struct Unit;

/// Registers the host and NVPTX back ends, and sets LLVM's global options. Safe to repeat.
void initialiseLlvm();

/// For `Gpu`, or for the host.
std::unique_ptr<llvm::TargetMachine> createMachine(std::optional<GpuArch> Gpu,
                                                   const DeviceOptions &Options);

/// Runs a pipeline in the syntax of `opt -passes`.
void runLlvmPasses(llvm::Module &M, const Unit &U, llvm::StringRef Pipeline);
void runLlvmPasses(llvm::Function &F, const Unit &U, llvm::StringRef Pipeline);

/// The two halves of LLVM's -O pipeline: inlining with simplification, then loop and vector work.
void runLlvmSimplification(llvm::Module &M, const Unit &U);
void runLlvmOptimization(llvm::Module &M, const Unit &U);

/// What the first half does to one function.
void runLlvmSimplification(llvm::Function &F, const Unit &U);

} // namespace cxo
