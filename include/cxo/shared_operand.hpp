// Matrices in shared memory as `cxo::wgmma` and `cxo::tcgen05` read them.
//
// In c += a * b, the dimension that is summed over is K. The other, M of `a` or N of `b`, is an
// operand's extent. One instruction takes 32 bytes along K.
#pragma once

#include <cxo/detail/assembly.hpp>
#include <cxo/detail/simt.hpp>
#include <cxo/swizzle.hpp>

#include <cstdint>

namespace cxo {

// The dimension whose elements are adjacent in memory.
enum class major_dimension { k, mn };

// A view, cheap to copy. `k_major` and `mn_major` make one from a box.
template <class T, major_dimension Major, unsigned Extent, unsigned Depth = 32 / sizeof(T)>
class shared_operand {
public:
  // For any other layout, in the terms of the PTX manual's matrix descriptors. Nothing checks it.
  CXO_INLINE shared_operand(const T *start, swizzle pattern, unsigned leading_bytes,
                            unsigned stride_bytes) noexcept
      : pattern_(pattern), low_(leading_bytes >> 4 << 16), high_(stride_bytes >> 4) {
    using namespace detail;
    if (on_gpu())
      low_ |= (compute<std::uint32_t, "mov.b32 %0, %1;">(in_shared(start)) & 0x3ffff) >> 4;
  }

  // The operand that starts so many bytes later, a multiple of 16. Nothing checks it.
  CXO_INLINE shared_operand advanced(unsigned bytes) const noexcept {
    shared_operand result = *this;
    result.low_ += bytes >> 4;
    return result;
  }

  // The descriptor for `wgmma`. That for `tcgen05` also has bit 46 set.
  CXO_INLINE std::uint64_t descriptor() const noexcept {
    const std::uint64_t code = pattern_ == swizzle::bytes_128  ? 1
                               : pattern_ == swizzle::bytes_64 ? 2
                               : pattern_ == swizzle::bytes_32 ? 3
                                                               : 0;
    return code << 62 | std::uint64_t{high_} << 32 | low_;
  }

private:
  swizzle pattern_;
  std::uint32_t low_, high_;
};

// `Extent` rows of a box whose columns run along K, from (`row`, `k`) on. Faults unless they are
// within the box, `row` is a multiple of 8, and `k` one of `Depth`.
template <unsigned Extent, unsigned Depth = 0, class T, swizzle Pattern, unsigned Rows,
          unsigned Columns>
CXO_INLINE auto k_major(const box<T, Pattern, Rows, Columns> &matrix, unsigned row,
                        unsigned k) noexcept {
  constexpr unsigned depth = Depth ? Depth : 32 / sizeof(T);
  constexpr auto row_bytes = static_cast<unsigned>(Pattern);
  static_assert(Pattern != swizzle::none, "tensor cores read a box only if it is swizzled");
  static_assert(Extent <= Rows && depth <= Columns, "the operand is larger than the box");
  detail::expect(row <= Rows - Extent && k <= Columns - depth,
                 "the operand reaches beyond its box");
  detail::expect(row % 8 == 0 && k % depth == 0,
                 "the operand starts at a misaligned row or column");
  return shared_operand<T, major_dimension::k, Extent, depth>(matrix.data(), Pattern, 16,
                                                              8 * row_bytes)
      .advanced(row * row_bytes + k * unsigned{sizeof(T)});
}

// `Extent` columns of a box whose rows run along K, from (`k`, `column`) on. A box of three
// dimensions is several such side by side, for more columns than fit a swizzled row. Faults unless
// they are within the box, `k` is a multiple of 8, and `column` one of a row's length.
template <unsigned Extent, unsigned Depth = 0, class T, swizzle Pattern, unsigned... Extents>
  requires(sizeof...(Extents) == 2 || sizeof...(Extents) == 3)
CXO_INLINE auto mn_major(const box<T, Pattern, Extents...> &matrix, unsigned k,
                         unsigned column) noexcept {
  constexpr unsigned depth = Depth ? Depth : 32 / sizeof(T);
  constexpr auto row_bytes = static_cast<unsigned>(Pattern);
  constexpr unsigned extents[] = {Extents...};
  constexpr unsigned rows = extents[sizeof...(Extents) - 2], width = row_bytes / sizeof(T);
  constexpr unsigned columns = (Extents * ...) / rows;
  static_assert(Pattern != swizzle::none, "tensor cores read a box only if it is swizzled");
  static_assert(Extent <= columns && depth <= rows, "the operand is larger than the box");
  static_assert(Extent % width == 0 && rows % 8 == 0,
                "the operand must span whole rows of a box that has a multiple of 8");
  detail::expect(k <= rows - depth && column <= columns - Extent,
                 "the operand reaches beyond its box");
  detail::expect(k % 8 == 0 && column % width == 0,
                 "the operand starts at a misaligned row or column");
  return shared_operand<T, major_dimension::mn, Extent, depth>(matrix.data(), Pattern,
                                                               rows * row_bytes, 8 * row_bytes)
      .advanced((column / width * rows + k) * row_bytes);
}

} // namespace cxo
