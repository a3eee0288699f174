// What `line-info` does with --device-debug.
#pragma once

namespace llvm {
class Module;
} // namespace llvm

namespace cxo {

struct Unit;

void prepareForDebugger(llvm::Module &M, const Unit &U);

} // namespace cxo
