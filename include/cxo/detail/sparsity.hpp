// The metadata of a sparse matrix.
//
// A row is cut into chunks of four units, of which two are stored. A unit is 16 bits for elements
// of 16 or 32 bits, and otherwise 8. Four bits of metadata give the places of a chunk's two units.
#pragma once

#include <cxo/detail/simt.hpp>
#include <cxo/fragment.hpp>

#include <cstdint>

namespace cxo::detail {

template <class T, unsigned K> struct sparsity {
  static constexpr unsigned bits = matrix_element<T>::bits;
  static constexpr unsigned unit = bits >= 16 ? 16 : 8;
  static constexpr unsigned chunk_columns = 4 * unit / bits;
  // The threads of a quad that it takes to hold the metadata of its two rows.
  static constexpr unsigned holders = K / chunk_columns / 4;

  struct chunk {
    unsigned row, index;
  };

  // What the four bits number `slot` of a lane's metadata describe.
  CXO_INLINE static constexpr chunk described(unsigned lane, unsigned slot) noexcept {
    const unsigned quad = lane / 4, holder = lane % holders;
    if (unit == 16)
      return {quad + slot / 4 * 8, holder * 4 + slot % 4};
    return {quad + holder % 2 * 8, holder / 2 * 8 + slot};
  }

  CXO_INLINE static constexpr unsigned chunk_of(unsigned stored_column) noexcept {
    return stored_column * 2 / chunk_columns;
  }

  CXO_INLINE static constexpr unsigned full_column(unsigned stored_column,
                                                   unsigned places) noexcept {
    const unsigned offset = stored_column * bits;
    const unsigned place = places >> offset / unit % 2 * 2 & 3;
    return ((chunk_of(stored_column) * 4 + place) * unit + offset % unit) / bits;
  }

  // The places, in rising order, of two units that cover a chunk's elements that are not zero.
  template <class F> CXO_INLINE static unsigned places_of(chunk c, F &at) {
    unsigned used = 0;
    for (unsigned i = 0; i < chunk_columns; ++i) {
      const auto value = at(c.row, c.index * chunk_columns + i);
      if (static_cast<typename matrix_element<T>::value_type>(value) != 0)
        used |= (bits > unit ? 3U : 1U) << i * bits / unit;
    }
    expect(__builtin_popcount(used) <= 2,
           "the matrix is not sparse: a chunk of a row is over half full");
    while (__builtin_popcount(used) < 2)
      used |= used + 1;
    return static_cast<unsigned>(__builtin_ctz(used) | (31 - __builtin_clz(used)) << 2);
  }
};

} // namespace cxo::detail
