// Arrays that both the host and kernels can reach.
//
// They are passed to kernels and to `cxo::copy` as buffers are, on any GPU if they were made for
// one, and are ranges to the host. The host must leave alone the elements that queued work writes,
// and not write those that it reads, until it has waited for that work. Like a buffer, one may be
// destroyed at any time, and its destructor does not wait.
#pragma once

#include <cxo/buffer.hpp>

#include <cstddef>
#include <initializer_list>

namespace cxo {

namespace detail {

enum class host_memory { pinned, managed };

allocation allocate_host(device on, host_memory kind, std::size_t count, std::size_t element_size);
void prefetch(stream &s, allocation memory, std::size_t bytes, bool to_host);

namespace types {

template <class Derived, class T, host_memory Kind> class host_array : public owned_array<T> {
public:
  host_array() = default;

  // `count` elements with unspecified values.
  [[nodiscard]] static Derived uninitialized(device on, std::size_t count) {
    Derived result;
    result.memory_ = allocate_host(on, Kind, count, sizeof(T));
    result.size_ = count;
    return result;
  }

  // `count` elements whose bytes are all zero.
  [[nodiscard]] static Derived zeroed(device on, std::size_t count) {
    Derived result = uninitialized(on, count);
    if (count)
      __builtin_memset(result.memory_.data, 0, count * sizeof(T));
    return result;
  }

  // The host may be unable to read a slice, so those need `cxo::copy`.
  template <host_range<const T> Range = std::initializer_list<T>>
    requires(!is_slice<Range>)
  [[nodiscard]] static Derived from_host(device on, const Range &values) {
    Derived result = uninitialized(on, std::size(values));
    if (!result.empty())
      __builtin_memcpy(result.memory_.data, std::data(values), result.size() * sizeof(T));
    return result;
  }

  T *begin() noexcept CXO_LIFETIME_BOUND { return this->data(); }
  T *end() noexcept CXO_LIFETIME_BOUND { return this->data() + this->size(); }
  const T *begin() const noexcept CXO_LIFETIME_BOUND { return this->data(); }
  const T *end() const noexcept CXO_LIFETIME_BOUND { return this->data() + this->size(); }

  // Throws if `i` is out of bounds.
  T &operator[](std::size_t i) CXO_LIFETIME_BOUND { return this->data()[checked(i)]; }
  const T &operator[](std::size_t i) const CXO_LIFETIME_BOUND { return this->data()[checked(i)]; }

private:
  std::size_t checked(std::size_t i) const {
    if (i >= this->size()) [[unlikely]]
      throw_misfit(site_kind::bounds, nullptr, i, this->size());
    return i;
  }
};

} // namespace types
using types::host_array;

} // namespace detail

// In host memory that is never paged out. Copies to and from it run at the bus's full speed, beside
// kernels and the host. A kernel reaches it across the bus.
template <class T>
class pinned_buffer : public detail::host_array<pinned_buffer<T>, T, detail::host_memory::pinned> {
};

// In memory whose pages move to whichever processor touches them.
template <class T>
class managed_buffer
    : public detail::host_array<managed_buffer<T>, T, detail::host_memory::managed> {
public:
  // Hints that move all pages, after the work queued on `s`: to its device, or to the host.
  void prefetch(stream &s) const {
    detail::prefetch(s, this->memory_, this->size() * sizeof(T), false);
  }
  void prefetch_to_host(stream &s) const {
    detail::prefetch(s, this->memory_, this->size() * sizeof(T), true);
  }
};

namespace detail {

template <class T> inline constexpr bool is_buffer<pinned_buffer<T>> = true;
template <class T> inline constexpr bool is_buffer<managed_buffer<T>> = true;

} // namespace detail
} // namespace cxo
