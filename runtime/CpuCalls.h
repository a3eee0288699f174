// The runtime's services to code on the CPU device, which finds them in `CpuBlock::Calls`.
//
// Objects hold the offsets of these members, so new ones go at the end. None of them throws.
#pragma once

#include "runtime/Abi.h"

#include <cstddef>
#include <cstdint>

namespace cxo::abi {

struct CpuCalls {
  /// Records a fault of thread (X, Y, Z) and abandons the block. Never returns.
  void (*Fault)(const CpuBlock *Block, std::uint32_t Site, std::uint64_t A, std::uint64_t B,
                std::uint32_t X, std::uint32_t Y, std::uint32_t Z);
  /// Says that the thread may be spinning. Now and then, lets the others run.
  void (*Poll)(const CpuBlock *Block);
  /// Aligned to 16 bytes; null once the device's heap is exhausted.
  void *(*Allocate)(const CpuBlock *Block, std::size_t Bytes);
  void (*Free)(const CpuBlock *Block, void *Memory);
  /// Both write to stdout in one piece. `Args` is packed as for CUDA's `vprintf`.
  void (*Write)(const char *Text);
  int (*Printf)(const char *Format, const void *Args);
};

} // namespace cxo::abi
