// Layouts of shared memory that spread a column over its banks.
#pragma once

#include <cxo/detail/simt.hpp>

#include <cstddef>
#include <type_traits>

namespace cxo {

// Flips the `Bits` bits of `offset` from bit `Base` on where the bits `Shift` places higher are
// set. Doing so twice gives `offset` back.
template <unsigned Bits, unsigned Base, unsigned Shift, class Offset>
  requires std::is_unsigned_v<Offset>
CXO_INLINE constexpr Offset xor_swizzle(Offset offset) noexcept {
  static_assert(Shift >= Bits, "a swizzle must not read the bits that it flips");
  static_assert(Bits + Base + Shift <= 8 * sizeof(Offset), "the swizzle is wider than the offset");
  return offset ^ (offset >> Shift & ((Offset{1} << Bits) - 1) << Base);
}

// The patterns that the copy engine and the tensor cores know. Each is for rows of so many bytes,
// whose 16-byte pieces it permutes.
enum class swizzle : unsigned { none = 0, bytes_32 = 32, bytes_64 = 64, bytes_128 = 128 };

// A piece of a tensor in shared memory, laid out as the copy engine and the tensor cores want it.
// The last dimension runs fastest, and with a swizzle it has that many bytes. Keep it in a
// `shared_array` or in dynamic shared memory.
template <class T, swizzle Pattern, unsigned... Extents>
class alignas(Pattern == swizzle::none ? 128 : 8 * static_cast<unsigned>(Pattern))
    [[gnu::may_alias]] box {
public:
  using value_type = T;

  static constexpr swizzle pattern = Pattern;
  static constexpr unsigned rank = sizeof...(Extents);
  static constexpr unsigned extents[] = {Extents...};
  // Of the elements, which is what a copy counts. `sizeof` may be more.
  static constexpr unsigned size_bytes = (Extents * ... * sizeof(T));

  static_assert(std::is_trivially_copyable_v<T> && !std::is_const_v<T> && 16 % sizeof(T) == 0,
                "a box holds trivially copyable elements of 1, 2, 4, 8 or 16 bytes");
  static_assert(Pattern == swizzle::none ||
                    extents[rank - 1] * sizeof(T) == static_cast<unsigned>(Pattern),
                "a row of a swizzled box must have as many bytes as the swizzle");

  // Takes an index for each dimension, and faults if one is out of bounds. The elements of an
  // aligned 16-byte piece of a row are adjacent.
  template <class... Index>
    requires(sizeof...(Index) == rank)
  CXO_INLINE constexpr T &operator()(Index... index) noexcept {
    return elements_[position(static_cast<std::size_t>(index)...)];
  }
  template <class... Index>
    requires(sizeof...(Index) == rank)
  CXO_INLINE constexpr const T &operator()(Index... index) const noexcept {
    return elements_[position(static_cast<std::size_t>(index)...)];
  }

  // Run number `i` of `N` rows of a matrix, as a box of its own. Faults if there is no such run.
  template <unsigned N>
    requires(rank == 2)
  CXO_INLINE auto &rows(unsigned i) noexcept {
    using part = box<T, Pattern, N, extents[rank - 1]>;
    static_assert(
        extents[0] % N == 0 && sizeof(part) == part::size_bytes,
        "the runs must fill the box, and each have a multiple of 8 swizzled rows or of 128 bytes");
    detail::expect_index(i, extents[0] / N);
    return reinterpret_cast<part *>(elements_)[i];
  }

  CXO_INLINE constexpr T *data() noexcept { return elements_; }
  CXO_INLINE constexpr const T *data() const noexcept { return elements_; }

private:
  template <class... Index> CXO_INLINE static constexpr unsigned position(Index... index) noexcept {
    (detail::expect_index(index, Extents), ...);
    unsigned plain = 0;
    ((plain = plain * Extents + static_cast<unsigned>(index)), ...);
    constexpr unsigned pieces = Pattern == swizzle::none ? 1 : static_cast<unsigned>(Pattern) / 16;
    return xor_swizzle<__builtin_ctz(pieces), __builtin_ctz(16 / sizeof(T)), 3>(plain);
  }

  T elements_[(Extents * ...)];
};

// How many times slower than it could be a warp's access to shared memory is: 1 if it has no bank
// conflict. Lane N reads `Bytes` bytes at the byte offset `offset_of(N)`. For `static_assert`.
template <unsigned Bytes = 4, class F> constexpr unsigned bank_conflicts(F offset_of) {
  static_assert(Bytes > 0 && 16 % Bytes == 0, "an access has 1, 2, 4, 8 or 16 bytes");
  // The lanes that are served at once share 128 bytes of banks.
  constexpr std::size_t unit = Bytes < 4 ? 4 : Bytes;
  constexpr unsigned together = 128 / unit;
  unsigned worst = 1;
  for (unsigned first = 0; first < 32; first += together) {
    unsigned depth[together] = {};
    for (unsigned lane = first; lane < first + together; ++lane) {
      const std::size_t word = static_cast<std::size_t>(offset_of(lane)) / unit;
      bool repeated = false;
      for (unsigned earlier = first; earlier < lane; ++earlier)
        repeated |= static_cast<std::size_t>(offset_of(earlier)) / unit == word;
      if (!repeated && ++depth[word % together] > worst)
        ++worst;
    }
  }
  return worst;
}

// The 32-byte sectors of global memory that such an access touches. It can be as few as `Bytes`.
template <unsigned Bytes = 4, class F> constexpr unsigned sectors_touched(F offset_of) {
  static_assert(Bytes > 0 && 16 % Bytes == 0, "an access has 1, 2, 4, 8 or 16 bytes");
  unsigned sectors = 0;
  for (unsigned lane = 0; lane < 32; ++lane) {
    bool repeated = false;
    for (unsigned earlier = 0; earlier < lane; ++earlier)
      repeated |= offset_of(earlier) / 32 == offset_of(lane) / 32;
    sectors += !repeated;
  }
  return sectors;
}

} // namespace cxo
