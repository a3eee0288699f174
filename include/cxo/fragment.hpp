// Matrices that are spread over the registers of a warp or a warpgroup, as tensor cores take them.
#pragma once

#include <cxo/block.hpp>
#include <cxo/detail/float_convert.hpp>
#include <cxo/detail/simt.hpp>
#include <cxo/half.hpp>
#include <cxo/warp.hpp>

#include <cstdint>
#include <type_traits>

namespace cxo::mma {

// Element types of less than a byte. They are read and written as `int`s.
struct int4;
struct uint4;
struct bit;
// The same for `float4_e2m1`s that lie two to a byte, as block-scaled products can take them.
struct float4;

// A byte of such elements, the first in the lowest bits. It is what a `box` of them holds.
template <class T> struct packed {
  std::uint8_t bits;
};

// In `c += a * b`.
enum class role { a, b, accumulator };

struct position {
  unsigned row, column;

  friend constexpr bool operator==(const position &, const position &) = default;
};

} // namespace cxo::mma

namespace cxo::detail {

// An element's value and its bits in a register.
template <class T> struct matrix_element {
  using value_type = T;
  static constexpr unsigned bits = 8 * sizeof(T);
  static constexpr const char *name = std::is_same_v<T, std::int8_t>    ? "s8"
                                      : std::is_same_v<T, std::uint8_t> ? "u8"
                                      : std::is_same_v<T, std::int32_t> ? "s32"
                                                                        : float_name<T>;
  static_assert(name != nullptr, "tensor cores do not take this type");

  // Four bits of float go in the middle of their byte.
  static constexpr unsigned shift = std::is_same_v<T, float4_e2m1> ? 2 : 0;

  CXO_INLINE static constexpr std::uint32_t pack(T value) noexcept {
    return std::uint32_t{detail::bit_cast<bits_of<T>>(value)} << shift;
  }
  CXO_INLINE static constexpr T unpack(std::uint32_t word) noexcept {
    return detail::bit_cast<T>(static_cast<bits_of<T>>(static_cast<bits_of<T>>(word) >> shift));
  }
};

template <unsigned Bits, bool Signed> struct small_matrix_element {
  using value_type = int;
  static constexpr unsigned bits = Bits;
  static constexpr const char *name = Bits == 1 ? "b1" : Signed ? "s4" : "u4";

  CXO_INLINE static constexpr std::uint32_t pack(int value) noexcept {
    return static_cast<std::uint32_t>(value) & ((1U << Bits) - 1);
  }
  CXO_INLINE static constexpr int unpack(std::uint32_t word) noexcept {
    const auto value = static_cast<int>(word & ((1U << Bits) - 1));
    return Signed && value >= 1 << (Bits - 1) ? value - (1 << Bits) : value;
  }
};
template <> struct matrix_element<mma::int4> : small_matrix_element<4, true> {};
template <> struct matrix_element<mma::uint4> : small_matrix_element<4, false> {};
template <> struct matrix_element<mma::bit> : small_matrix_element<1, false> {};

template <> struct matrix_element<mma::float4> {
  using value_type = float4_e2m1;
  static constexpr unsigned bits = 4;
  static constexpr const char *name = "e2m1";

  CXO_INLINE static constexpr std::uint32_t pack(value_type value) noexcept {
    return value.bits() & 15U;
  }
  CXO_INLINE static constexpr value_type unpack(std::uint32_t word) noexcept {
    return value_type::from_bits(static_cast<std::uint8_t>(word & 15));
  }
};

// The element of a matrix that is stored as T.
template <class T> struct unpacked : std::type_identity<T> {};
template <class T> struct unpacked<mma::packed<T>> : std::type_identity<T> {};
template <class T> using unpacked_t = typename unpacked<T>::type;

template <class T>
inline constexpr bool is_byte_float = is_narrow_float<T> && matrix_element<T>::bits == 8;

template <class T, class... Options>
inline constexpr bool is_one_of = (std::is_same_v<T, Options> || ...);

} // namespace cxo::detail

namespace cxo::mma {

// One thread's share of a matrix. A warp holds the matrix, or a warpgroup if it is an `a` or an
// accumulator of 64 rows. It starts as zeros.
template <role Role, class T, unsigned Rows, unsigned Columns> struct fragment {
private:
  using element = detail::matrix_element<T>;
  static constexpr bool is_packed = !std::is_arithmetic_v<T> || element::bits < 32;
  static constexpr unsigned per_register = element::bits < 32 ? 32 / element::bits : 1;
  static constexpr unsigned threads = Role != role::b && Rows == 64 ? 128 : 32;

  static_assert(Role == role::b ? Columns == 8 && Rows % (4 * per_register) == 0
                                : (Rows == 8 || Rows == 16 || Rows == 64) &&
                                      Columns % (Role == role::a ? 4 * per_register : 8) == 0,
                "tensor cores have no fragment of this shape");

public:
  using element_type = T;
  using value_type = typename element::value_type;
  using register_type = std::conditional_t<is_packed, std::uint32_t, T>;

  static constexpr unsigned rows = Rows, columns = Columns;

  // In the order in which PTX lists them.
  register_type registers[Rows * Columns / threads / per_register];

  // An initialiser would be a loop that stays one, and keeps a large fragment out of registers.
  CXO_INLINE constexpr fragment() noexcept {
    for (register_type &each : registers) {
      if (!std::is_constant_evaluated())
        __cxo_unroll(0);
      each = {};
    }
  }

  // The number of elements that a thread holds.
  CXO_INLINE static constexpr unsigned size() noexcept { return Rows * Columns / threads; }

  // Where element `i` of the thread with that rank in its warp or warpgroup lies in the matrix.
  CXO_INLINE static constexpr position position_of(unsigned i, unsigned rank) noexcept {
    const unsigned quad = rank % 32 / 4, member = rank % 4;
    // A thread holds runs of adjacent elements, and the four threads of a quad hold adjacent runs.
    constexpr unsigned run = Role == role::accumulator ? 2 : per_register;
    constexpr unsigned halves = Role == role::b || Rows == 8 ? 1 : 2;
    const unsigned along = (i / run / halves * 4 + member) * run + i % run;
    const unsigned across = rank % threads / 32 * 16 + i / run % halves * 8 + quad;
    return Role == role::b ? position{along, across} : position{across, along};
  }

  // The same for this thread.
  CXO_INLINE static position position_of(unsigned i) noexcept {
    return position_of(i, threads == 32 ? warp::lane() : thread::rank());
  }

  // These fault if `i` is out of bounds. An `i` that is not constant moves the fragment to memory.
  CXO_INLINE constexpr value_type get(unsigned i) const noexcept {
    detail::expect_index(i, size());
    if constexpr (is_packed)
      return element::unpack(registers[i / per_register] >> i % per_register * element::bits);
    else
      return registers[i];
  }
  CXO_INLINE constexpr void set(unsigned i, value_type value) noexcept {
    detail::expect_index(i, size());
    if constexpr (is_packed) {
      const unsigned shift = i % per_register * element::bits;
      std::uint32_t &word = registers[i / per_register];
      word = (word & ~(~0U >> (32 - element::bits) << shift)) | element::pack(value) << shift;
    } else {
      registers[i] = value;
    }
  }

  // This thread's share of the matrix whose elements are `at(row, column)`.
  template <class F> CXO_INLINE static fragment from(F at) {
    fragment result;
    for (unsigned i = 0; i < size(); ++i) {
      __cxo_unroll(0);
      const position p = position_of(i);
      result.set(i, static_cast<value_type>(at(p.row, p.column)));
    }
    return result;
  }

  // Run number `i` of `N` columns, in the rows that this warp holds. Faults if there is no such
  // run.
  template <unsigned N>
    requires(Role != role::b && Columns % N == 0)
  CXO_INLINE auto piece(unsigned i) const noexcept {
    detail::expect_index(i, Columns / N);
    fragment<Role, T, (Rows < 16 ? Rows : 16), N> result;
    constexpr unsigned count = decltype(result)::size() / per_register;
    for (unsigned j = 0; j < count; ++j) {
      __cxo_unroll(0);
      result.registers[j] = registers[i * count + j];
    }
    return result;
  }

  // Calls `visit(row, column, value)` for each of this thread's elements.
  template <class F> CXO_INLINE void for_each(F visit) const {
    for (unsigned i = 0; i < size(); ++i) {
      __cxo_unroll(0);
      const position p = position_of(i);
      visit(p.row, p.column, get(i));
    }
  }
};

template <class T, unsigned M, unsigned K> using a_fragment = fragment<role::a, T, M, K>;
template <class T, unsigned K, unsigned N = 8> using b_fragment = fragment<role::b, T, K, N>;
template <class T, unsigned M = 16, unsigned N = 8>
using accumulator = fragment<role::accumulator, T, M, N>;

// The same matrix, rounded to `half` or `bfloat16`. Each four of its registers are also those of an
// `a_fragment` that holds 16 of its columns.
template <detail::sixteen_bit_float To, unsigned M, unsigned N>
CXO_INLINE constexpr accumulator<To, M, N> convert(const accumulator<float, M, N> &wide) noexcept {
  accumulator<To, M, N> result;
  for (unsigned i = 0; i < wide.size() / 2; ++i) {
    if (!std::is_constant_evaluated())
      __cxo_unroll(0);
    result.registers[i] = detail::bit_cast<std::uint32_t>(
        detail::convert_pair<To, fp::nearest>(vec<float, 2>{wide.get(2 * i), wide.get(2 * i + 1)}));
  }
  return result;
}

// How products are summed.
enum class product {
  plain,        // an integer sum wraps; for `bit`, it counts where both are set
  saturating,   // an integer sum stops at the ends of its range
  exclusive_or, // for `bit`: it counts where they differ
  negated,      // for floats, in `wgmma` and `tcgen05`: c -= a * b
};

} // namespace cxo::mma
