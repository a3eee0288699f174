// Checked views of device memory, which is how kernels take buffers.
//
// Guaranteed: `[]`, `get` and `subslice` never reach outside the slice; a launch is refused if a
// writable slice among its arguments overlaps another; and through a `disjoint_slice` no two
// threads get the same element. Not guaranteed: anything about arithmetic on the pointers that they
// return, races through a `slice<T>`, or a slice that outlives its buffer.
#pragma once

#include <cxo/detail/macros.hpp>
#include <cxo/detail/primitives.hpp>
#include <cxo/detail/runtime.hpp>
#include <cxo/thread.hpp>

#include <cstddef>
#include <span>
#include <type_traits>

namespace cxo {

namespace detail {

// A view that does not fit is a fault in a kernel, and a `cxo::error` on the host.
[[noreturn]] CXO_INLINE void misfit(site_kind kind, const char *text, std::size_t a = 0,
                                    std::size_t b = 0) {
  if (!__cxo_on_device())
    throw_misfit(kind, text, a, b);
  __cxo_fault(kind, text, a, b);
}

// Checks that the `count` places from `first` on are among `size`.
CXO_INLINE constexpr void check_part(const char *what, std::size_t first, std::size_t count,
                                     std::size_t size) {
  if (first > size || count > size - first) [[unlikely]] {
    // With a negative count, the last place would wrap around to one that is in bounds.
    const std::size_t last = first + count - 1;
    misfit(site_kind::bounds, what, first > size ? first : last < first ? count : last, size);
  }
}

CXO_INLINE constexpr std::size_t least(std::size_t a, std::size_t b) noexcept {
  return a < b ? a : b;
}

// Times a thread's index, it still fits in 64 bits.
inline constexpr std::size_t largest_tile = std::size_t{1} << 20;

template <class Index>
concept linear_index =
    std::is_same_v<Index, thread_index<linear>> || std::is_same_v<Index, strided_index>;

struct other_index {
  other_index(const auto &);
};

// What public types are made of is in `types`, which has no functions but operators. In `detail`,
// it would let argument-dependent lookup set all of that namespace's functions against the user's
// own.
namespace types {

template <class T> class disjoint_base {
  static_assert(!std::is_const_v<T>, "threads may share what they only read: use slice<const T>");

public:
  using element_type = T;
  using value_type = std::remove_cv_t<T>;
  using size_type = std::size_t;
};

} // namespace types
using types::disjoint_base;

} // namespace detail

// Any thread may reach any element: to read it if T is const, and otherwise also to write it.
template <class T> class CXO_ROLE("slice") slice {
public:
  using element_type = T;
  using value_type = std::remove_cv_t<T>;
  using size_type = std::size_t;
  using iterator = T *;

  slice() = default;

  // The caller vouches that `size` elements at `data` can be reached from where the slice is used.
  CXO_INLINE constexpr explicit slice(T *data, std::size_t size) noexcept
      : data_(data), size_(size) {}

  template <class U>
    requires std::is_same_v<const U, T>
  CXO_INLINE constexpr slice(slice<U> other) noexcept : data_(other.data()), size_(other.size()) {}

  CXO_INLINE constexpr std::size_t size() const noexcept { return size_; }
  [[nodiscard]] CXO_INLINE constexpr bool empty() const noexcept { return size_ == 0; }
  CXO_INLINE constexpr T *data() const noexcept { return data_; }
  CXO_INLINE constexpr T *begin() const noexcept { return data_; }
  CXO_INLINE constexpr T *end() const noexcept { return data_ + size_; }

  // Faults if `i` is out of bounds.
  CXO_INLINE constexpr T &operator[](std::size_t i) const noexcept {
    if (i >= size_) [[unlikely]]
      __cxo_fault(detail::site_kind::bounds, nullptr, i, size_);
    return data_[i];
  }

  // Null if `i` is out of bounds.
  CXO_INLINE constexpr T *get(std::size_t i) const noexcept {
    if (i >= size_)
      return nullptr;
    T *element = data_ + i;
    CXO_ASSUME(element != nullptr);
    return element;
  }

  // No check: an `i` that is out of bounds is undefined behaviour.
  CXO_INLINE constexpr T &unchecked(std::size_t i) const noexcept { return data_[i]; }

  // The `count` elements from `offset` on. Faults, or on the host throws, unless all are within
  // this slice.
  [[nodiscard]] CXO_INLINE constexpr slice subslice(std::size_t offset, std::size_t count) const {
    detail::check_part("subslice", offset, count, size_);
    return slice(data_ + offset, count);
  }

private:
  T *data_ = nullptr;
  std::size_t size_ = 0;
};

// Each thread reaches only its own part, which `Space` assigns. Those of two dimensions are in
// matrix.hpp.
template <class T, class Space = linear> class disjoint_slice;

#define CXO_OWN_INDEX_1D                                                                           \
  CXO_REFUSED("this disjoint_slice takes the thread's own index, from cxo::thread::index_1d() or " \
              "cxo::thread::grid_stride(); to write anywhere, take a cxo::slice<T>")

template <class T>
class CXO_ROLE("disjoint_slice") disjoint_slice<T, linear> : public detail::disjoint_base<T> {
public:
  disjoint_slice() = default;
  CXO_INLINE constexpr disjoint_slice(slice<T> whole) noexcept : whole_(whole) {}

  CXO_INLINE constexpr std::size_t size() const noexcept { return whole_.size(); }
  [[nodiscard]] CXO_INLINE constexpr bool empty() const noexcept { return whole_.empty(); }

  // This thread's element, or null if the slice ends before it.
  CXO_INLINE T *get(const detail::linear_index auto &index) const noexcept {
    return whole_.get(index.get());
  }

  // This thread's element. Faults if the slice ends before it.
  CXO_INLINE T &operator[](const detail::linear_index auto &index) const noexcept {
    return whole_[index.get()];
  }

  // No check: a slice that ends before this thread's element is undefined behaviour.
  CXO_INLINE T &unchecked(const detail::linear_index auto &index) const noexcept {
    return whole_.unchecked(index.get());
  }

  CXO_OWN_INDEX_1D T *get(detail::other_index) const;
  CXO_OWN_INDEX_1D T &operator[](detail::other_index) const;
  CXO_OWN_INDEX_1D T &unchecked(detail::other_index) const;

private:
  slice<T> whole_;
};

template <class T, std::size_t Size>
class CXO_ROLE("disjoint_slice")
    disjoint_slice<T, linear_tiles<Size>> : public detail::disjoint_base<T> {
  static_assert(Size > 0 && Size <= detail::largest_tile, "a tile has from 1 to 2^20 elements");

public:
  disjoint_slice() = default;
  CXO_INLINE constexpr disjoint_slice(slice<T> whole) noexcept : whole_(whole) {}

  CXO_INLINE constexpr std::size_t size() const noexcept { return whole_.size(); }
  [[nodiscard]] CXO_INLINE constexpr bool empty() const noexcept { return whole_.empty(); }
  // Counts a short one at the end.
  CXO_INLINE constexpr std::size_t tile_count() const noexcept {
    return (size() + Size - 1) / Size;
  }

  // This thread's elements, from `index * Size` on: fewer at the end, and none past it.
  CXO_INLINE slice<T> tile(const detail::linear_index auto &index) const noexcept {
    if (index.get() >= tile_count())
      return {};
    const std::size_t first = index.get() * Size;
    return slice<T>(whole_.data() + first, detail::least(Size, size() - first));
  }

  CXO_OWN_INDEX_1D slice<T> tile(detail::other_index) const;
  CXO_REFUSED("this disjoint_slice gives each thread a tile; write tile(index)[i]")
  T &operator[](detail::other_index) const;

private:
  slice<T> whole_;
};

#undef CXO_OWN_INDEX_1D

} // namespace cxo

template <class T> inline constexpr bool std::ranges::enable_borrowed_range<cxo::slice<T>> = true;
template <class T> inline constexpr bool std::ranges::enable_view<cxo::slice<T>> = true;
