// What sets the launch of a tile kernel apart, on every device.
#pragma once

#include "runtime/Abi.h"

namespace cxo {
struct launch_config;
} // namespace cxo

namespace cxo::abi {

/// In `Kernel::CpuFlags`, whichever devices the kernel was built for.
inline constexpr std::uint32_t TileKernel = 1U << 18;

} // namespace cxo::abi

namespace cxo::rt {

inline bool isTileKernel(const abi::Kernel &Kernel) { return Kernel.CpuFlags & abi::TileKernel; }

/// Throws unless the configuration is only a grid, and one that Tile IR can number.
void checkTileLaunch(const abi::Kernel &Kernel, const launch_config &Config);

} // namespace cxo::rt
