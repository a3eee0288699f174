// The runtime's services to code on the CPU device, which finds them in `CpuBlock::Calls`.
//
// Objects hold the offsets of these members, so new ones go at the end. None of them throws.
#pragma once

#include "runtime/Abi.h"

#include <cxo/detail/simt.hpp>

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
  bool (*IsOnStack)(const CpuBlock *Block, const void *Pointer);
  std::uint64_t (*LaunchId)(const CpuBlock *Block);
  /// A clock that never goes back.
  std::uint64_t (*Nanoseconds)();
  float (*RoundedFloat)(detail::rounded_op Op, detail::direction To, float A, float B, float C);
  double (*RoundedDouble)(detail::rounded_op Op, detail::direction To, double A, double B,
                          double C);

  // The rest is for kernels that have `detail::waits`. A mistake is a fault at `Site`.

  /// Lets the other threads run.
  void (*Yield)(const CpuBlock *Block);
  /// Barrier 0 is for the whole block, and returns how many threads passed a true `Vote`. The
  /// others are for `Threads` threads.
  std::uint32_t (*Barrier)(const CpuBlock *Block, std::uint32_t Site, detail::barrier_op Op,
                           std::uint32_t Id, std::uint32_t Threads, bool Vote);
  /// Waits for those of `Lanes` that have not ended, and returns them. `Output` gets the `Size`
  /// bytes at the `Input` of lane `Source`, or with `detail::each_lane` those of all 32.
  std::uint32_t (*Exchange)(const CpuBlock *Block, std::uint32_t Site, detail::warp_op Op,
                            std::uint32_t Lanes, std::uint32_t Source, const void *Input,
                            std::size_t Size, void *Output);
  /// The lanes that get to `Site` before they have to wait.
  std::uint32_t (*ActiveLanes)(const CpuBlock *Block, std::uint32_t Site);
  /// The two halves of the cluster's or the grid's barrier.
  void (*GangArrive)(const CpuBlock *Block, std::uint32_t Site, detail::gang_kind Kind);
  void (*GangWait)(const CpuBlock *Block, std::uint32_t Site, detail::gang_kind Kind);
  /// The counterpart of `Local` in the cluster's block of rank `Rank`, which must exist.
  void *(*MapShared)(const CpuBlock *Block, std::uint32_t Site, const void *Local,
                     std::uint32_t Rank);
  /// With no arrivals, it invalidates the barrier.
  void (*MbarrierInit)(std::uint64_t *Word, std::uint32_t Arrivals);
  /// Expects `Bytes` more, or fewer, and then arrives. Returns the parity of the phase that it did
  /// so in. The barrier may be another block's.
  bool (*MbarrierUpdate)(const CpuBlock *Block, std::uint32_t Site, std::uint64_t *Word,
                         std::uint32_t Arrivals, std::uint32_t Drops, std::int32_t Bytes);
  /// Whether the phase with that parity has ended. With `MayBlock` it waits for that.
  bool (*MbarrierWait)(const CpuBlock *Block, std::uint32_t Site, const std::uint64_t *Word,
                       bool Parity, bool MayBlock);
  /// Ends a turn of a loop that only waits, and lets the other threads run. Unless `Fresh`, the
  /// turn changed nothing and followed another, and all that it read is at the `Count` addresses of
  /// `Reads`, some of which may be null. Faults if it is certain that the loop never ends.
  void (*Spin)(const CpuBlock *Block, std::uint32_t Site, std::uint32_t Fresh,
               const void *const *Reads, std::uint32_t Count);
};

CXO_INLINE std::uint32_t sharedBytes(const CpuBlock &Block) {
  return static_cast<std::uint32_t>(Block.DynamicShared - Block.Shared) + Block.DynamicSharedBytes;
}

CXO_INLINE bool isShared(const CpuBlock &Block, const void *Pointer) {
  const auto Start = reinterpret_cast<std::uintptr_t>(Block.Shared);
  return reinterpret_cast<std::uintptr_t>(Pointer) - Start < sharedBytes(Block);
}

} // namespace cxo::abi
