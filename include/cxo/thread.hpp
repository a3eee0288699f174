// Where a thread is in its launch. All of this is for device code; on the host it aborts.
#pragma once

#include <cxo/detail/primitives.hpp>
#include <cxo/dim3.hpp>

#include <cstddef>

extern "C" {
unsigned __cxo_thread_id(unsigned axis) noexcept;
unsigned __cxo_block_id(unsigned axis) noexcept;
unsigned __cxo_block_dim(unsigned axis) noexcept;
unsigned __cxo_grid_dim(unsigned axis) noexcept;
std::size_t __cxo_index_1d() noexcept;
}

namespace cxo {

// The index space that numbers the threads of a one-dimensional launch from zero.
struct linear;

template <class Space> class thread_index;

namespace thread {
CXO_INLINE thread_index<linear> index_1d() noexcept;
} // namespace thread

// Stands for the index of whichever thread uses it. It stores nothing and reads the hardware each
// time, so no thread can forge or borrow another's. Arithmetic on it yields a plain `size_t`.
template <> class thread_index<linear> {
public:
  // Not trivial, which keeps an index out of kernel parameters, buffers and `std::bit_cast`.
  CXO_INLINE thread_index(const thread_index &) noexcept {} // NOLINT(modernize-use-equals-default)
  thread_index &operator=(const thread_index &) = delete;

  CXO_INLINE std::size_t get() const noexcept { return __cxo_index_1d(); }
  CXO_INLINE operator std::size_t() const noexcept { return __cxo_index_1d(); }

private:
  friend thread_index thread::index_1d() noexcept;
  CXO_INLINE thread_index() noexcept {} // NOLINT(modernize-use-equals-default)
};

namespace thread {

// This thread's place in its block.
CXO_INLINE dim3 id() noexcept {
  return {__cxo_thread_id(0), __cxo_thread_id(1), __cxo_thread_id(2)};
}

// This thread's place in the whole launch, in 64 bits. No two threads share one, because a kernel
// that uses it is only launched with a one-dimensional grid and block.
CXO_INLINE thread_index<linear> index_1d() noexcept { return {}; }

} // namespace thread

namespace block {

// This block's place in the grid.
CXO_INLINE dim3 id() noexcept { return {__cxo_block_id(0), __cxo_block_id(1), __cxo_block_id(2)}; }

// The shape of a block, in threads.
CXO_INLINE dim3 dim() noexcept {
  return {__cxo_block_dim(0), __cxo_block_dim(1), __cxo_block_dim(2)};
}

} // namespace block

namespace grid {

// The shape of the grid, in blocks.
CXO_INLINE dim3 dim() noexcept { return {__cxo_grid_dim(0), __cxo_grid_dim(1), __cxo_grid_dim(2)}; }

} // namespace grid
} // namespace cxo
