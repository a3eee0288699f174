// What sets the launch of a tile kernel apart, on every device.
#pragma once

#include "runtime/Abi.h"

namespace cxo {
struct launch_config;
} // namespace cxo

namespace cxo::rt {

inline bool isTileKernel(const abi::Kernel &Kernel) { return Kernel.Tiles.Size != 0; }

/// Throws unless the configuration is only a grid, and one that Tile IR can number.
void checkTileLaunch(const abi::Kernel &Kernel, const launch_config &Config);

} // namespace cxo::rt
