// Traces for people who work on cxo, shown on stderr when CXO_LOG is set.
#pragma once

#include "llvm/ADT/Twine.h"

namespace cxo {

void trace(const llvm::Twine &Message);

} // namespace cxo
