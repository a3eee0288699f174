// Reads back what `launch-facts` has said of plain loads and stores.
#pragma once

namespace llvm {
class Instruction;
} // namespace llvm

namespace cxo {

/// Whether `Access` is known to reach one of the launch's slices.
bool reachesSlice(const llvm::Instruction &Access);

/// Whether no run of `X` reaches the same memory as any run of `Y`.
bool reachApartSlices(const llvm::Instruction &X, const llvm::Instruction &Y);

} // namespace cxo
