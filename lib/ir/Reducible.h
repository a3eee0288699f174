// Gives each loop one entry, as `goto` and LLVM's jump threading may not.
#pragma once

#include "ir/Unit.h"

namespace cxo {

/// Also turns every `switch` into branches.
void makeReducible(llvm::Module &M, const Unit &U);

} // namespace cxo
