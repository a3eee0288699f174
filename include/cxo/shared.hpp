// Shared memory: one instance for each block, uninitialised when the block starts.
//
// Guaranteed: `[]` and the slices made here never reach outside their array. Not guaranteed: that
// an element was written before it is read, or that a barrier lies between one thread's write and
// another's read.
#pragma once

#include <cxo/detail/bytewise.hpp>
#include <cxo/detail/simt.hpp>
#include <cxo/slice.hpp>

#include <cstddef>
#include <type_traits>

namespace cxo {
namespace detail {

// What indexing an array of several dimensions yields: the rest of them.
template <class T, std::size_t Extent, std::size_t... Inner> class array_view {
public:
  CXO_INLINE constexpr explicit array_view(T *data) noexcept : data_(data) {}

  CXO_INLINE static constexpr std::size_t size() noexcept { return Extent; }
  CXO_INLINE constexpr T *data() const noexcept { return data_; }

  CXO_INLINE constexpr decltype(auto) operator[](std::size_t i) const noexcept {
    expect_index(i, Extent);
    if constexpr (sizeof...(Inner) == 0)
      return data_[i];
    else
      return array_view<T, Inner...>(data_ + i * (Inner * ...));
  }

private:
  T *data_;
};

} // namespace detail

// An array in shared memory, with one extent for each dimension. It can only be a static variable,
// with no initialiser, and no constructor of T runs. It is aligned to at least 16 bytes; for more,
// put `alignas` on the variable.
//
//   static cxo::shared_array<float, 32, 33> tile;
//   tile[row][column] = 1;
template <class T, std::size_t Extent, std::size_t... Inner> class CXO_ROLE("shared") shared_array {
  static_assert(detail::bytewise<T>,
                "shared memory runs no constructors, so its elements must be trivially copyable");
  static_assert(!std::is_const_v<T>, "shared memory starts uninitialised, so it cannot be const");

  static constexpr std::size_t count = (Extent * ... * Inner);
  static_assert(count > 0, "a shared_array cannot be empty");

public:
  using value_type = T;
  using size_type = std::size_t;

  shared_array() = default;
  shared_array(const shared_array &) = delete;
  shared_array &operator=(const shared_array &) = delete;

  // The first extent.
  CXO_INLINE static constexpr std::size_t size() noexcept { return Extent; }

  // Faults if `i` is out of bounds. With several dimensions, the result is indexed again.
  CXO_INLINE decltype(auto) operator[](std::size_t i) noexcept {
    return detail::array_view<T, Extent, Inner...>(data())[i];
  }
  CXO_INLINE decltype(auto) operator[](std::size_t i) const noexcept {
    return detail::array_view<const T, Extent, Inner...>(data())[i];
  }

  // These cover all the elements, the last dimension running fastest.
  CXO_INLINE T *data() noexcept { return reinterpret_cast<T *>(storage_); }
  CXO_INLINE const T *data() const noexcept { return reinterpret_cast<const T *>(storage_); }
  CXO_INLINE T *begin() noexcept { return data(); }
  CXO_INLINE const T *begin() const noexcept { return data(); }
  CXO_INLINE T *end() noexcept { return data() + count; }
  CXO_INLINE const T *end() const noexcept { return data() + count; }
  CXO_INLINE slice<T> elements() noexcept { return slice<T>(data(), count); }
  CXO_INLINE slice<const T> elements() const noexcept { return slice<const T>(data(), count); }
  CXO_INLINE operator slice<T>() noexcept { return elements(); }
  CXO_INLINE operator slice<const T>() const noexcept { return elements(); }

private:
  alignas(alignof(T) > 16 ? alignof(T) : 16) unsigned char storage_[count * sizeof(T)];
};

// The block's `launch_config::shared_bytes`, as all the elements that fit. It is aligned to 1024
// bytes. Every call returns the same memory, whatever T is.
template <class T> CXO_INLINE slice<T> dynamic_shared() noexcept {
  static_assert(detail::bytewise<T>,
                "shared memory runs no constructors, so its elements must be trivially copyable");
  static_assert(alignof(T) <= 1024, "dynamic shared memory is aligned to 1024 bytes");
  return slice<T>(static_cast<T *>(__cxo_dynamic_shared()),
                  __cxo_dynamic_shared_bytes() / sizeof(T));
}

// A part of it: `count` elements that start `byte_offset` bytes in. Faults unless they fit and the
// offset suits T's alignment.
template <class T>
CXO_INLINE slice<T> dynamic_shared(std::size_t byte_offset, std::size_t count) noexcept {
  const std::size_t bytes = __cxo_dynamic_shared_bytes();
  detail::expect(byte_offset % alignof(T) == 0,
                 "the offset into dynamic shared memory is misaligned for its type");
  detail::expect(byte_offset <= bytes && count <= (bytes - byte_offset) / sizeof(T),
                 "the launch's shared_bytes is too small for this part of dynamic shared memory");
  return slice<T>(
      reinterpret_cast<T *>(reinterpret_cast<char *>(dynamic_shared<T>().data()) + byte_offset),
      count);
}

} // namespace cxo

// With several dimensions, `size()` is not the number of elements from `begin()` to `end()`.
template <class T, std::size_t First, std::size_t Second, std::size_t... Inner>
inline constexpr bool
    std::ranges::disable_sized_range<cxo::shared_array<T, First, Second, Inner...>> = true;
