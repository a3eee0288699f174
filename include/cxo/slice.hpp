// Checked views of device memory, which is how kernels take buffers.
//
// Guaranteed: `[]`, `get` and `subslice` never reach outside the slice; a launch is refused if a
// writable slice among its arguments overlaps another; and through a `disjoint_slice` no two
// threads get the same element. Not guaranteed: anything about arithmetic on the pointers that they
// return, races through a `slice<T>`, or a slice that outlives its buffer.
#pragma once

#include <cxo/detail/macros.hpp>
#include <cxo/detail/primitives.hpp>
#include <cxo/thread.hpp>

#include <cstddef>
#include <type_traits>

namespace cxo {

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
  CXO_INLINE constexpr bool empty() const noexcept { return size_ == 0; }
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

  // The `count` elements from `offset` on. Faults unless all are within this slice.
  CXO_INLINE constexpr slice subslice(std::size_t offset, std::size_t count) const noexcept {
    if (offset > size_ || count > size_ - offset) [[unlikely]]
      __cxo_fault(detail::site_kind::bounds, nullptr, offset > size_ ? offset : offset + count - 1,
                  size_);
    return slice(data_ + offset, count);
  }

private:
  T *data_ = nullptr;
  std::size_t size_ = 0;
};

// Each thread reaches only the element at its own index in `Space`.
template <class T, class Space = linear> class CXO_ROLE("disjoint_slice") disjoint_slice {
  static_assert(!std::is_const_v<T>, "threads may share what they only read: use slice<const T>");

public:
  using element_type = T;
  using value_type = std::remove_cv_t<T>;
  using size_type = std::size_t;

  disjoint_slice() = default;
  CXO_INLINE constexpr disjoint_slice(slice<T> whole) noexcept
      : data_(whole.data()), size_(whole.size()) {}

  CXO_INLINE constexpr std::size_t size() const noexcept { return size_; }
  CXO_INLINE constexpr bool empty() const noexcept { return size_ == 0; }

  // This thread's element, or null if the slice ends before it.
  CXO_INLINE T *get(const thread_index<Space> &index) const noexcept {
    return slice<T>(data_, size_).get(index.get());
  }

  // This thread's element. Faults if the slice ends before it.
  CXO_INLINE T &operator[](const thread_index<Space> &index) const noexcept {
    return slice<T>(data_, size_)[index.get()];
  }

  CXO_REFUSED("a disjoint_slice takes the thread's own index, such as cxo::thread::index_1d(), "
              "and not a number; to write anywhere, take a cxo::slice<T>")
  T *get(std::size_t) const;
  CXO_REFUSED("a disjoint_slice takes the thread's own index, such as cxo::thread::index_1d(), "
              "and not a number; to write anywhere, take a cxo::slice<T>")
  T &operator[](std::size_t) const;

private:
  T *data_ = nullptr;
  std::size_t size_ = 0;
};

} // namespace cxo
