// The parts of `legalize-gpu`. No optimisation may follow them, since it would undo them.
#pragma once

#include "ir/Unit.h"

#include "llvm/IR/Module.h"

namespace cxo {

/// Rewrites the code that `llc` or `ptxas` would get wrong or abort on.
void repairInstructions(llvm::Module &M, const Unit &U);

/// Gives variables types and initial values that `llc` prints correctly.
void repairVariables(llvm::Module &M);

} // namespace cxo
