// Recognises atomic updates that order nothing, in LLVM's form and in the PTX of cxo's headers.
#pragma once

namespace llvm {
class Instruction;
class Value;
} // namespace llvm

namespace cxo {

/// If `I` is such an update, the pointer to the only memory that it touches.
const llvm::Value *relaxedUpdateAddress(const llvm::Instruction &I);

} // namespace cxo
