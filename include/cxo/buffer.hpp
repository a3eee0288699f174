// Arrays in device memory.
#pragma once

#include <cxo/detail/bytewise.hpp>
#include <cxo/detail/macros.hpp>
#include <cxo/detail/runtime.hpp>
#include <cxo/slice.hpp>
#include <cxo/stream.hpp>

#include <cstddef>
#include <initializer_list>
#include <type_traits>
#include <vector>

namespace cxo {

template <class T> class buffer;
template <class T> class operation; // Calls that take no stream need <cxo/async.hpp>.

namespace detail {

// Whether it is a buffer of any kind.
template <class T> inline constexpr bool is_buffer = false;
template <class T> inline constexpr bool is_buffer<buffer<T>> = true;

template <class T> inline constexpr bool is_slice = false;
template <class T> inline constexpr bool is_slice<slice<T>> = true;

// A contiguous range of T on the host: a vector, an array, a span, a string or a pinned buffer.
template <class Range, class T>
concept host_range = requires(Range &range) {
  requires !is_buffer<std::remove_cvref_t<Range>> || requires { range.begin(); };
  std::size(range);
  requires std::is_convertible_v<std::remove_pointer_t<decltype(std::data(range))>(*)[], T(*)[]>;
};

template <class Arg> constexpr const allocation *owner_of(const Arg &arg) noexcept {
  if constexpr (is_buffer<Arg>)
    return &arg.memory_;
  else
    return nullptr;
}

namespace types {

// What all kinds of buffer have in common.
template <class T> class owned_array {
  static_assert(bytewise<T>, "a buffer's elements must be trivially copyable; if their copy "
                             "constructor only copies bytes, specialise cxo::enable_bytewise_copy");
  static_assert(!std::is_const_v<T>, "make the buffer const, and not its elements");
  static_assert(alignof(T) <= buffer_alignment, "a buffer aligns to at most 256 bytes");

public:
  using value_type = T;
  using size_type = std::size_t;

  std::size_t size() const noexcept { return size_; }
  [[nodiscard]] bool empty() const noexcept { return size_ == 0; }

  // The host may read and write through it only in a pinned or a managed buffer.
  T *data() noexcept CXO_LIFETIME_BOUND { return static_cast<T *>(memory_.data); }
  const T *data() const noexcept CXO_LIFETIME_BOUND { return static_cast<const T *>(memory_.data); }

  operator slice<const T>() const noexcept CXO_LIFETIME_BOUND {
    return slice<const T>(data(), size_);
  }
  operator slice<T>() noexcept CXO_LIFETIME_BOUND { return slice<T>(data(), size_); }
  template <class Space>
    requires std::is_convertible_v<slice<T>, disjoint_slice<T, Space>>
  operator disjoint_slice<T, Space>() CXO_LIFETIME_BOUND {
    return slice<T>(data(), size_);
  }

  // The `count` elements from `offset` on. Throws unless all are within the buffer.
  [[nodiscard]] slice<const T> subslice(std::size_t offset,
                                        std::size_t count) const CXO_LIFETIME_BOUND {
    return slice<const T>(data(), size_).subslice(offset, count);
  }
  [[nodiscard]] slice<T> subslice(std::size_t offset, std::size_t count) CXO_LIFETIME_BOUND {
    return slice<T>(data(), size_).subslice(offset, count);
  }

protected:
  template <class Arg> friend constexpr const allocation *detail::owner_of(const Arg &) noexcept;

  owned_array() = default;
  owned_array(allocation memory, std::size_t size) noexcept : memory_(memory), size_(size) {}
  owned_array(owned_array &&other) noexcept : memory_(other.memory_), size_(other.size_) {
    other.memory_ = {};
    other.size_ = 0;
  }
  owned_array &operator=(owned_array &&other) noexcept {
    owned_array taken(static_cast<owned_array &&>(other));
    std::swap(memory_, taken.memory_);
    std::swap(size_, taken.size_);
    return *this;
  }
  ~owned_array() { deallocate(memory_); }

  allocation memory_;
  std::size_t size_ = 0;
};

} // namespace types
using types::owned_array;

} // namespace detail

// Owns `size()` elements on one device, aligned to 256 bytes. It is made in the order of a stream,
// and may be used on any stream of that device once that one has got so far.
//
// It may be destroyed while kernels use it: the memory is released only after the work queued on
// all streams by then. The destructor does not wait.
template <class T> class buffer : public detail::owned_array<T> {
public:
  // Belongs to no device, like a buffer that was moved from. Launches and copies refuse it.
  buffer() = default;

  // `count` elements with unspecified values.
  [[nodiscard]] static buffer uninitialized(stream &s, std::size_t count) {
    return buffer(detail::allocate(s, count, sizeof(T)), count);
  }

  // `count` elements whose bytes are all zero.
  [[nodiscard]] static buffer zeroed(stream &s, std::size_t count) {
    buffer result = uninitialized(s, count);
    detail::fill_zero(s, result.memory_, count * sizeof(T));
    return result;
  }

  // A copy of `values`, which may change or go as soon as this returns.
  template <detail::host_range<const T> Range = std::initializer_list<T>>
  [[nodiscard]] static buffer from_host(stream &s, const Range &values) {
    buffer result = uninitialized(s, std::size(values));
    result.copy_from(s, values);
    return result;
  }

  // Overwrites the elements, after the work queued on `s`. Throws unless the sizes are equal.
  template <detail::host_range<const T> Range = std::initializer_list<T>>
  void copy_from(stream &s, const Range &values) {
    detail::upload(s, this->memory_, this->size_, std::data(values), std::size(values), sizeof(T));
  }

  // Waits for `s`, throws its fault if it had one, and otherwise fills `values`, which must have
  // the buffer's size.
  template <detail::host_range<T> Range> void copy_to(stream &s, Range &&values) const {
    detail::download(s, std::data(values), std::size(values), this->memory_, this->size_,
                     sizeof(T));
  }

  // The same, into a new vector.
  [[nodiscard]] std::vector<T> to_vector(stream &s) const {
    if constexpr (std::is_default_constructible_v<T> && !std::is_same_v<T, bool>) {
      std::vector<T> values(this->size_);
      copy_to(s, values);
      return values;
    } else {
      struct alignas(T) raw {
        unsigned char bytes[sizeof(T)];
      };
      std::vector<raw> staged(this->size_);
      detail::download(s, staged.data(), this->size_, this->memory_, this->size_, sizeof(T));
      const T *first = reinterpret_cast<const T *>(staged.data());
      return std::vector<T>(first, first + this->size_);
    }
  }

  // The lazy forms of those, which <cxo/async.hpp> defines. They treat host ranges as its `copy`.
  static operation<buffer> uninitialized(std::size_t count);
  static operation<buffer> zeroed(std::size_t count);
  template <detail::host_range<const T> Range = std::initializer_list<T>>
  static operation<buffer> from_host(Range &&values);
  template <detail::host_range<const T> Range = std::initializer_list<T>>
  operation<void> copy_from(Range &&values);
  template <detail::host_range<T> Range> operation<void> copy_to(Range &&values) const;
  operation<std::vector<T>> to_vector() const;

private:
  buffer(detail::allocation memory, std::size_t size) noexcept
      : detail::owned_array<T>(memory, size) {}
};

} // namespace cxo
