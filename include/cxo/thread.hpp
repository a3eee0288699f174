// Where a thread is in its launch. All of this is for device code; on the host it aborts.
#pragma once

#include <cxo/detail/primitives.hpp>
#include <cxo/dim3.hpp>

#include <cstddef>
#include <cstdint>

extern "C" {
unsigned __cxo_thread_id(unsigned axis) noexcept;
unsigned __cxo_block_id(unsigned axis) noexcept;
unsigned __cxo_block_dim(unsigned axis) noexcept;
unsigned __cxo_grid_dim(unsigned axis) noexcept;
std::size_t __cxo_index_1d() noexcept;
}

namespace cxo {

namespace detail {
inline constexpr std::size_t dynamic_width = ~std::size_t{0};
// A `kernel_flag` that only the runtime reads: the grid and the block must have no depth.
inline constexpr std::uint32_t uses_index_2d = 1U << 16;
class stride_iterator;
} // namespace detail

// Index spaces: the ways in which a `disjoint_slice` deals its elements out to threads.

// One element each, by `thread::index_1d()` or `thread::grid_stride()`.
struct linear;
// `Size` adjacent elements each, by the same indices.
template <std::size_t Size> struct linear_tiles;
// One element of a matrix each, by `thread::index_2d()`. The width may be left to run time.
template <std::size_t Width = detail::dynamic_width> struct planar;
// `Rows` by `Cols` elements of a matrix each, by the same index.
template <std::size_t Rows, std::size_t Cols, std::size_t Width = detail::dynamic_width>
struct planar_tiles;

template <class Space> class thread_index;

namespace thread {
CXO_INLINE thread_index<linear> index_1d() noexcept;
CXO_INLINE thread_index<planar<>> index_2d() noexcept;
} // namespace thread

// Stands for the index of whichever thread uses it. It stores nothing and reads the hardware each
// time, so no thread can forge or borrow another's. Arithmetic on it yields a plain `size_t`.
template <> class thread_index<linear> {
public:
  // Not trivial, which keeps an index out of kernel parameters, buffers and `std::bit_cast`.
  CXO_INLINE thread_index(const thread_index &) noexcept {}
  thread_index &operator=(const thread_index &) = delete;

  CXO_INLINE std::size_t get() const noexcept { return __cxo_index_1d(); }
  CXO_INLINE operator std::size_t() const noexcept { return __cxo_index_1d(); }

private:
  friend thread_index thread::index_1d() noexcept;
  CXO_INLINE thread_index() noexcept {}
};

// The same in two dimensions: rows go along y and columns along x.
template <> class thread_index<planar<>> {
public:
  CXO_INLINE thread_index(const thread_index &) noexcept {}
  thread_index &operator=(const thread_index &) = delete;

  CXO_INLINE std::size_t row() const noexcept { return along(1); }
  CXO_INLINE std::size_t col() const noexcept { return along(0); }

private:
  friend thread_index thread::index_2d() noexcept;
  CXO_INLINE thread_index() noexcept {}

  CXO_INLINE static std::size_t along(unsigned axis) noexcept {
    __cxo_uses(detail::uses_index_2d);
    return std::size_t{__cxo_block_id(axis)} * __cxo_block_dim(axis) + __cxo_thread_id(axis);
  }
};

// An index of a grid-stride loop. It stores only a multiple of the number of threads, to which
// whichever thread uses it adds its own index.
class strided_index {
public:
  CXO_INLINE strided_index(const strided_index &other) noexcept : skipped_(other.skipped_) {}
  strided_index &operator=(const strided_index &) = delete;

  CXO_INLINE std::size_t get() const noexcept { return __cxo_index_1d() + skipped_; }
  CXO_INLINE operator std::size_t() const noexcept { return get(); }

private:
  friend detail::stride_iterator;
  CXO_INLINE explicit strided_index(std::size_t skipped) noexcept : skipped_(skipped) {}

  std::size_t skipped_;
};

namespace detail {

struct stride_end {
  std::size_t count;
};

class stride_iterator {
public:
  CXO_INLINE stride_iterator() noexcept {}
  CXO_INLINE stride_iterator(const stride_iterator &other) noexcept : skipped_(other.skipped_) {}

  CXO_INLINE strided_index operator*() const noexcept { return strided_index(skipped_); }
  CXO_INLINE stride_iterator &operator++() noexcept {
    skipped_ += std::size_t{__cxo_grid_dim(0)} * __cxo_block_dim(0);
    return *this;
  }
  CXO_INLINE bool operator!=(stride_end end) const noexcept { return (**this).get() < end.count; }

private:
  std::size_t skipped_ = 0;
};

struct stride_range {
  std::size_t count;

  CXO_INLINE stride_iterator begin() const noexcept { return {}; }
  CXO_INLINE stride_end end() const noexcept { return {count}; }
};

} // namespace detail

namespace thread {

// This thread's place in its block.
CXO_INLINE dim3 id() noexcept {
  return {__cxo_thread_id(0), __cxo_thread_id(1), __cxo_thread_id(2)};
}

// This thread's place in the whole launch, in 64 bits. No two threads share one, because a kernel
// that uses it is only launched with a one-dimensional grid and block.
CXO_INLINE thread_index<linear> index_1d() noexcept { return {}; }

// This thread's row and column in the whole launch. A kernel that uses it is only launched with a
// grid and a block of depth 1.
CXO_INLINE thread_index<planar<>> index_2d() noexcept { return {}; }

// For `for (auto i : grid_stride(count))`: this thread's share of the indices below `count`, which
// are `index_1d()` and its successors at steps of the number of threads.
CXO_INLINE detail::stride_range grid_stride(std::size_t count) noexcept {
  // An index that wrapped around could be another thread's.
  if (count >> 63) [[unlikely]]
    __cxo_fault(detail::site_kind::message, "the count of a grid-stride loop is negative", 0, 0);
  return {count};
}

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
