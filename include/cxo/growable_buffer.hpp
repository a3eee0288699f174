// An array in device memory that grows in place.
#pragma once

#include <cxo/buffer.hpp>

#include <cstddef>

namespace cxo {

namespace detail {

allocation reserve(device on, std::size_t count, std::size_t element_size);
void commit(allocation memory, std::size_t count, std::size_t most, std::size_t element_size);

} // namespace detail

// Holds addresses for `max_size()` elements, and memory only for those that it has had. Growing
// copies nothing, so slices and pointers stay valid and kernels may run meanwhile. It is passed to
// kernels and to `cxo::copy`, and destroyed, as a buffer is.
template <class T> class growable_buffer : public detail::owned_array<T> {
public:
  growable_buffer() = default;

  // Empty. `max_size` may be far more than the device's memory holds.
  growable_buffer(device on, std::size_t max_size)
      : detail::owned_array<T>(detail::reserve(on, max_size, sizeof(T)), 0), max_size_(max_size) {}

  std::size_t max_size() const noexcept { return this->memory_.device ? max_size_ : 0; }

  // New elements have unspecified values, and any stream may use them at once. Shrinking releases
  // no memory. If it throws, nothing has changed.
  void resize(std::size_t count) {
    detail::commit(this->memory_, count, max_size(), sizeof(T));
    this->size_ = count;
  }

private:
  std::size_t max_size_ = 0;
};

template <class T> inline constexpr bool detail::is_buffer<growable_buffer<T>> = true;

} // namespace cxo
