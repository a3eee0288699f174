// The ranges that algorithms take, and what the runtime checks of them.
#pragma once

#include <cxo/slice.hpp>

#include <cstddef>
#include <type_traits>

namespace cxo::detail {

template <class Range> using range_value = typename std::remove_cvref_t<Range>::value_type;

template <class Range>
concept input_range = std::is_convertible_v<Range &, slice<const range_value<Range>>>;

template <class Range>
concept output_range = std::is_convertible_v<Range &, slice<range_value<Range>>>;

struct range_extent {
  const void *data;
  std::size_t size, element_size;
};

template <class Range> range_extent extent_of(const Range &range) noexcept {
  return {range.data(), range.size(), sizeof(range_value<Range>)};
}

// Throws unless the sizes are equal, and the two are apart or have the same elements.
void check_elementwise(const char *algorithm, range_extent in, range_extent out);
// Throws unless `out` has one element, which is not among `in`.
void check_reduction(range_extent in, range_extent out);

} // namespace cxo::detail
