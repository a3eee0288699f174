// cxo's own flags on Clang's command line.
#pragma once

#include "ir/Options.h"

#include "llvm/ADT/SmallVector.h"
#include "llvm/Support/Error.h"

namespace cxo {

/// Removes them from `Args`, and returns what they say.
llvm::Expected<DeviceOptions> takeDeviceFlags(llvm::SmallVectorImpl<const char *> &Args);

extern const char *const CompilerHelp;

} // namespace cxo
