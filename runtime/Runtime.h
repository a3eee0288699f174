// The state that a program and its shared libraries have in common: the devices.
#pragma once

#include "runtime/Backend.h"

namespace cxo::rt {

Device &cpuDevice();
Device &cudaDevice(unsigned Ordinal);
/// The one that CXO_DEVICE names, or else the best there is. The first answer holds.
Device &defaultDevice();

} // namespace cxo::rt
