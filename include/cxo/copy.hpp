// Copying and filling memory in the order of a stream.
//
// Neither is skipped behind a fault: they then move values that are unspecified.
#pragma once

#include <cxo/buffer.hpp>
#include <cxo/detail/bytewise.hpp>
#include <cxo/matrix.hpp>
#include <cxo/slice.hpp>
#include <cxo/stream.hpp>

#include <cstddef>
#include <type_traits>

namespace cxo {

namespace detail {

// One side of a copy, in elements.
struct region {
  const void *data;
  std::size_t rows, cols, stride;
  // The allocation of the buffer that it was made from, or null.
  const allocation *owner;
  // Whether it is the caller's own memory, which may change or go once the copy returns.
  bool borrowed;
};

void copy_region(stream &s, const region &from, const region &to, std::size_t element_size);
void fill_region(stream &s, const region &to, const void *element, std::size_t element_size);

template <class Range> region region_of(const Range &all) noexcept {
  const std::size_t size = std::size(all);
  return {std::data(all), 1, size, size, owner_of(all), !is_buffer<Range> && !is_slice<Range>};
}

template <class T, std::size_t Width> region region_of(const matrix_view<T, Width> &all) noexcept {
  return {all.data(), all.rows(), all.cols(), all.stride(), nullptr, false};
}

template <class Range>
using range_element = std::remove_pointer_t<decltype(std::data(std::declval<Range &>()))>;

template <class Range>
concept writable_range = !std::is_const_v<range_element<Range>> && bytewise<range_element<Range>>;

} // namespace detail

// Copies after the work queued on `s`. Each side is a buffer of any kind, a slice, a `matrix_view`
// or a contiguous range of the host's, and may be on another GPU. Throws unless the two have one
// shape and do not overlap; all but a `matrix_view` count as one row.
//
// It does not wait, unless a side is a host's range such as a vector, or is on the CPU device. A
// copy into one of those first throws the stream's fault, if it has one.
template <class From, detail::writable_range To>
  requires std::is_same_v<std::remove_const_t<detail::range_element<const From>>,
                          detail::range_element<To>>
void copy(stream &s, const From &from, To &&to) {
  detail::copy_region(s, detail::region_of(from), detail::region_of(to),
                      sizeof(detail::range_element<To>));
}

// Sets every element of a buffer of any kind, or of a slice, after the work queued on `s`. Does not
// wait.
template <detail::writable_range To>
  requires(detail::is_buffer<std::remove_cvref_t<To>> || detail::is_slice<std::remove_cvref_t<To>>)
void fill(stream &s, To &&to, const detail::range_element<To> &value) {
  detail::fill_region(s, detail::region_of(to), __builtin_addressof(value), sizeof value);
}

} // namespace cxo
