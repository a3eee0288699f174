// What the compiler assumes about the host: x86-64 Linux. Besides this file, only the passes
// `x86-residue` and `long-double` know the processor.
#pragma once

#include "llvm/ADT/StringRef.h"

#include <cstdint>

namespace cxo::host {

inline constexpr llvm::StringLiteral Triple = "x86_64-pc-linux-gnu";

/// The libraries whose functions no file of the user's will define.
inline constexpr const char *SystemLibraries[] = {"libc.so.6", "libm.so.6", "libstdc++.so.6",
                                                  "libgcc_s.so.1", "libatomic.so.1"};

/// `va_list`, by the System V ABI.
struct VaList {
  std::uint32_t IntegerOffset, FloatOffset;
  void *OverflowArea, *RegisterArea;
};
/// Offsets that say that no argument is left in the registers.
inline constexpr std::uint32_t VaIntegersSpent = 48, VaFloatsSpent = 176;
/// The least size and alignment of an argument in the overflow area.
inline constexpr unsigned VaSlot = 8;

} // namespace cxo::host
