// Places cxo's work in the LLVM pipeline that Clang builds for host code.
#pragma once

#include <functional>

namespace llvm {
class Module;
class PassBuilder;
} // namespace llvm

namespace cxo {

using ModuleHook = std::function<void(llvm::Module &)>;

/// `First` sees the module as Clang generated it, and `Last` sees it optimised, but before the
/// sanitizers. Each runs once.
std::function<void(llvm::PassBuilder &)> hookPipeline(ModuleHook First, ModuleHook Last);

/// At -O1 Clang forbids each loop to be unrolled, which would bind kernels too. The host's pipeline
/// leaves loops alone without being told.
void liftUnrollBans(llvm::Module &M);

/// After an error, spares Clang the work of generating code that it will throw away.
void discardCode(llvm::Module &M);

} // namespace cxo
