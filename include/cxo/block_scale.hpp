// The scales of Blackwell's block-scaled products, for <cxo/mma.hpp> and <cxo/tcgen05.hpp>.
//
// In one product, each row of `a` and each column of `b` is cut into `Count` equal parts along K,
// and each part is multiplied by a scale of its own:
//
//   Elements                            Scale         Count    Known as
//   float8_*, float6_*, float4_e2m1     float8_e8m0   1        MXFP8, MXFP6
//   mma::float4                         float8_e8m0   2 or 4   MXFP4
//   mma::float4                         float8_e4m3   4        NVFP4; the scale is not negative
#pragma once

#include <cxo/detail/simt.hpp>
#include <cxo/fragment.hpp>
#include <cxo/half.hpp>
#include <cxo/warp.hpp>

#include <cstdint>
#include <type_traits>

namespace cxo {

// A power of two from 2^-127 to 2^127, or a NaN.
class float8_e8m0 {
public:
  float8_e8m0() = default;

  // The least that is not below the magnitude of `value`, or else the greatest.
  CXO_INLINE constexpr explicit float8_e8m0(float value) noexcept {
    const std::uint32_t magnitude = detail::bit_cast<std::uint32_t>(value) & 0x7fffffff;
    bits_ = static_cast<std::uint8_t>(magnitude > 0x7f800000   ? 255
                                      : magnitude > 0x7f000000 ? 254
                                      : magnitude <= smallest  ? 0
                                                               : (magnitude + 0x7fffff) >> 23);
  }

  CXO_INLINE static constexpr float8_e8m0 from_bits(std::uint8_t bits) noexcept {
    return detail::bit_cast<float8_e8m0>(bits);
  }
  CXO_INLINE constexpr std::uint8_t bits() const noexcept { return bits_; }

  CXO_INLINE constexpr operator float() const noexcept {
    return detail::bit_cast<float>(bits_ == 0     ? smallest
                                   : bits_ == 255 ? 0x7fc00000U
                                                  : std::uint32_t{bits_} << 23);
  }

private:
  // The bits of 2^-127, which is subnormal.
  static constexpr std::uint32_t smallest = 0x400000;

  std::uint8_t bits_;
};

namespace mma {

// One thread's share of the scales of an `a` of 16 rows, or of a `b` of 8 columns.
template <role Role, class Scale, unsigned Count> struct scales {
  static_assert(Role != role::accumulator && sizeof(Scale) == 1 && Count <= 4,
                "an operand has up to 4 scales of a byte for each row or column");

  // Those of one row or column, the first in the lowest bits. The first two lanes of quad N hold
  // rows N and N + 8 of `a`, and its first lane holds column N of `b`.
  std::uint32_t bytes = 0;

  CXO_INLINE static constexpr unsigned size() noexcept { return Count; }

  CXO_INLINE constexpr Scale get(unsigned part) const noexcept {
    detail::expect_index(part, Count);
    return Scale::from_bits(static_cast<std::uint8_t>(bytes >> 8 * part));
  }

  // This thread's share of the matrix `at(row, part)` for `a`, or `at(part, column)` for `b`.
  template <class F> CXO_INLINE static scales from(F at) {
    const unsigned lane = warp::lane();
    scales result;
    for (unsigned part = 0; part < Count; ++part) {
      const Scale value(Role == role::a ? at(lane / 4 + lane % 2 * 8, part) : at(part, lane / 4));
      result.bytes |= std::uint32_t{value.bits()} << 8 * part;
    }
    return result;
  }
};

template <class Scale, unsigned Count> using a_scales = scales<role::a, Scale, Count>;
template <class Scale, unsigned Count> using b_scales = scales<role::b, Scale, Count>;

} // namespace mma

namespace detail {

// PTX's name for a row of the table above.
template <class A, class B, class Scale, unsigned Count> consteval const char *scaled_kind() {
  constexpr bool nibbles = std::is_same_v<A, mma::float4> && std::is_same_v<B, mma::float4>;
  static_assert(std::is_same_v<Scale, float8_e8m0>
                    ? (nibbles ? Count == 2 || Count == 4
                               : is_byte_float<A> && is_byte_float<B> && Count == 1)
                    : std::is_same_v<Scale, float8_e4m3> && nibbles && Count == 4,
                "no block-scaled product takes these elements with these scales");
  return Count == 1 ? "mxf8f6f4" : Count == 2 ? "mxf4" : "mxf4nvf4";
}

} // namespace detail
} // namespace cxo
