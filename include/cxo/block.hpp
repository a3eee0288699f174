// Barriers for the threads of a block.
//
// A barrier orders the memory accesses of the threads that take part. On the CPU device, one that
// some of them never reach is a fault that names its line; on a GPU it is undefined.
#pragma once

#include <cxo/detail/simt.hpp>
#include <cxo/thread.hpp>

#include <cstddef>

namespace cxo {

namespace detail::nvvm {
void sync_aligned(unsigned id) noexcept asm("llvm.nvvm.barrier.cta.sync.aligned.all");
void sync(unsigned id) noexcept asm("llvm.nvvm.barrier.cta.sync.all");
void sync_some(unsigned id, unsigned threads) noexcept asm("llvm.nvvm.barrier.cta.sync.count");
void arrive(unsigned id, unsigned threads) noexcept asm("llvm.nvvm.barrier.cta.arrive.count");
unsigned sync_count(unsigned id, bool) noexcept asm("llvm.nvvm.barrier.cta.red.popc.aligned.all");
bool sync_all(unsigned id, bool) noexcept asm("llvm.nvvm.barrier.cta.red.and.aligned.all");
bool sync_any(unsigned id, bool) noexcept asm("llvm.nvvm.barrier.cta.red.or.aligned.all");
} // namespace detail::nvvm

namespace thread {

// This thread's number in its block, counting along x first. Warps are runs of 32 ranks.
CXO_INLINE unsigned rank() noexcept {
  return (__cxo_thread_id(2) * __cxo_block_dim(1) + __cxo_thread_id(1)) * __cxo_block_dim(0) +
         __cxo_thread_id(0);
}

} // namespace thread

namespace block {

// The number of threads in a block.
CXO_INLINE unsigned size() noexcept {
  return __cxo_block_dim(0) * __cxo_block_dim(1) * __cxo_block_dim(2);
}

// This block's number in the grid, counting along x first.
CXO_INLINE std::size_t rank() noexcept {
  return (std::size_t{__cxo_block_id(2)} * __cxo_grid_dim(1) + __cxo_block_id(1)) *
             __cxo_grid_dim(0) +
         __cxo_block_id(0);
}

// Waits until every thread of the block has made this same call.
CXO_INLINE void sync() noexcept {
  if (detail::on_gpu())
    detail::nvvm::sync_aligned(0);
  else
    __cxo_cpu_barrier(detail::wait_site(), detail::barrier_op::sync_aligned, 0, 0, false);
}

// Like `sync`, and returns how many threads passed true.
CXO_INLINE unsigned sync_count(bool vote) noexcept {
  if (detail::on_gpu())
    return detail::nvvm::sync_count(0, vote);
  return __cxo_cpu_barrier(detail::wait_site(), detail::barrier_op::sync_aligned, 0, 0, vote);
}

CXO_INLINE bool sync_all(bool vote) noexcept {
  return detail::on_gpu() ? detail::nvvm::sync_all(0, vote) : sync_count(!vote) == 0;
}

CXO_INLINE bool sync_any(bool vote) noexcept {
  return detail::on_gpu() ? detail::nvvm::sync_any(0, vote) : sync_count(vote) != 0;
}

} // namespace block

namespace detail {

// Like `block::sync`, but threads may come from different places in the code.
CXO_INLINE void sync_block_from_anywhere() noexcept {
  if (on_gpu())
    nvvm::sync(0);
  else
    __cxo_cpu_barrier(wait_site(), barrier_op::sync, 0, 0, false);
}

} // namespace detail

// One of the block's 15 further hardware barriers, for some of its warps. It opens when `threads`
// threads, a multiple of 32, have arrived from anywhere in the code, and can then be used again.
class named_barrier {
public:
  // Faults unless `id` is from 1 to 15.
  CXO_INLINE constexpr named_barrier(unsigned id, unsigned threads) noexcept
      : id_(id), threads_(threads) {
    detail::expect(id - 1 < 15, "a named barrier's id must be from 1 to 15");
    detail::expect(threads % 32 == 0 && threads - 1 < 1024,
                   "a named barrier is for a multiple of 32 threads, from 32 to 1024");
  }

  // Counts this thread, and goes on. Whole warps must call it.
  CXO_INLINE void arrive() const noexcept {
    __cxo_uses(detail::traps_on_fault);
    if (detail::on_gpu())
      detail::nvvm::arrive(id_, threads_);
    else
      __cxo_cpu_barrier(detail::wait_site(), detail::barrier_op::arrive, id_, threads_, false);
  }

  CXO_INLINE void arrive_and_wait() const noexcept {
    __cxo_uses(detail::traps_on_fault);
    if (detail::on_gpu())
      detail::nvvm::sync_some(id_, threads_);
    else
      __cxo_cpu_barrier(detail::wait_site(), detail::barrier_op::sync, id_, threads_, false);
  }

private:
  unsigned id_, threads_;
};

} // namespace cxo
