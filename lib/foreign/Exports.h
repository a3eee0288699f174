// Device code for other compilers to link: kernels with only their declared parameters, and
// functions that CUDA C++ calls.
#pragma once

#include "llvm/ADT/StringRef.h"

#include <optional>
#include <vector>

namespace llvm {
class GlobalValue;
class Module;
} // namespace llvm

namespace cxo {

struct Unit;

enum class EmitKind : std::uint8_t { Llvm, Ptx, Cubin };

/// Reads "llvm", "ptx" or "cubin".
std::optional<EmitKind> parseEmitKind(llvm::StringRef Name);

/// The definitions that are marked `[[cxo::device_function]]`.
std::vector<llvm::GlobalValue *> exportedFunctions(llvm::Module &M);

/// First in `lower`: gives each of those an entry point, to be compiled like a kernel's.
void addExportEntries(llvm::Module &M, Unit &U);

/// After `retarget`: makes those entry points functions again.
void retargetExports(llvm::Module &M, Unit &U);

/// Last in `optimize`: inlines them, and deletes the entry points that only cxo can launch.
void finishExports(llvm::Module &M, Unit &U);

} // namespace cxo
