// Writes code in which one thread does its work for several neighbouring blocks.
#pragma once

#include "optimize/Neighbours.h"

namespace cxo {

/// Adds a copy of the code that starts at `Body` to its function, and returns the copy's start.
/// `Indices` has each block's index along `Axis`. The stack slots must come before `Body`.
llvm::BasicBlock *copyInStep(llvm::BasicBlock &Body, const Neighbours &Known, unsigned Axis,
                             llvm::ArrayRef<llvm::Value *> Indices);

} // namespace cxo
