// Lets the CPU device run neighbouring blocks as one.
#pragma once

#include "llvm/IR/IRBuilder.h"

namespace cxo {

/// False unless a kernel gains by it, and cannot tell. `Thread` runs one of its threads, and its
/// last arguments are the `abi::CpuBlock` and the thread's x, y and z.
bool prepareToJoinBlocks(llvm::Function &Thread);

/// In an `abi::CpuEntry`, moves `B` to where only the first of each `Most` blocks gets, and gives
/// how many threads that one is to run along x. A `Most` of 0 counts as 1.
llvm::Value *joinBlocks(llvm::IRBuilderBase &B, llvm::Value *Block, llvm::Value *Most);

} // namespace cxo
