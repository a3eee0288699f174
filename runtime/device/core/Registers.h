// The GPU's special registers that place a thread in its launch.
#pragma once

#include <cstdint>

namespace cxo::core {

std::uint32_t gpuThreadIdX() noexcept asm("llvm.nvvm.read.ptx.sreg.tid.x");
std::uint32_t gpuThreadIdY() noexcept asm("llvm.nvvm.read.ptx.sreg.tid.y");
std::uint32_t gpuThreadIdZ() noexcept asm("llvm.nvvm.read.ptx.sreg.tid.z");
std::uint32_t gpuBlockIdX() noexcept asm("llvm.nvvm.read.ptx.sreg.ctaid.x");
std::uint32_t gpuBlockIdY() noexcept asm("llvm.nvvm.read.ptx.sreg.ctaid.y");
std::uint32_t gpuBlockIdZ() noexcept asm("llvm.nvvm.read.ptx.sreg.ctaid.z");
std::uint32_t gpuBlockDimX() noexcept asm("llvm.nvvm.read.ptx.sreg.ntid.x");
std::uint32_t gpuBlockDimY() noexcept asm("llvm.nvvm.read.ptx.sreg.ntid.y");
std::uint32_t gpuBlockDimZ() noexcept asm("llvm.nvvm.read.ptx.sreg.ntid.z");
std::uint32_t gpuGridDimX() noexcept asm("llvm.nvvm.read.ptx.sreg.nctaid.x");
std::uint32_t gpuGridDimY() noexcept asm("llvm.nvvm.read.ptx.sreg.nctaid.y");
std::uint32_t gpuGridDimZ() noexcept asm("llvm.nvvm.read.ptx.sreg.nctaid.z");

} // namespace cxo::core
