// Sparse matrices and their metadata, for <cxo/mma.hpp> and <cxo/wgmma.hpp>.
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

  // What the four bits number `slot` describe, in the thread with that rank in its warp or
  // warpgroup.
  CXO_INLINE static constexpr chunk described(unsigned rank, unsigned slot) noexcept {
    const unsigned quad = rank / 32 * 16 + rank % 32 / 4, holder = rank % holders;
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

namespace cxo::mma {

// An `a` in which at most two of every four adjacent elements of a row are not zero. For
// `tfloat32` it is one of two, and for 4-bit elements two pairs of four.
template <class T, unsigned M, unsigned K> struct sparse_fragment {
  static_assert(M == 16 || M == 64, "a sparse fragment has 16 rows, or 64 for wgmma");

  using element_type = T;

  a_fragment<T, M, K / 2> values;
  // As PTX defines it, with each pair of places in rising order.
  std::uint32_t metadata = 0x44444444;

  // This thread's share of the matrix whose elements, zeros too, are `at(row, column)`. Faults if
  // it is not sparse.
  template <class F> CXO_INLINE static sparse_fragment from(F at) {
    using layout = detail::sparsity<T, K>;
    sparse_fragment result = {{}, 0};
    const unsigned rank = M == 16 ? warp::lane() : thread::rank() % 128;
    for (unsigned slot = 0; slot < 8; ++slot)
      result.metadata |= layout::places_of(layout::described(rank, slot), at) << 4 * slot;
    for (unsigned i = 0; i < result.values.size(); ++i) {
      __cxo_unroll(0);
      const position p = result.values.position_of(i);
      const unsigned places = layout::places_of({p.row, layout::chunk_of(p.column)}, at);
      result.values.set(i, static_cast<typename decltype(values)::value_type>(
                               at(p.row, layout::full_column(p.column, places))));
    }
    return result;
  }
};

} // namespace cxo::mma
