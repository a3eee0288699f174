// Integer instructions that C++ has no spelling for. They give the same results on the host.
//
// For counting bits and rotating, use <bit>.
#pragma once

#include <cxo/detail/assembly.hpp>
#include <cxo/detail/simt.hpp>

#include <cstdint>
#include <type_traits>

namespace cxo {

// The special forms of `permute_bytes`, which read only the selector's low two bits.
enum class permute_mode {
  generic,
  forward_extract,  // PTX's f4e
  backward_extract, // b4e
  replicate_8,      // rc8
  clamp_left,       // ecl
  clamp_right,      // ecr
  replicate_16,     // rc16
};

namespace detail {

namespace nvvm {
[[gnu::const]] std::uint32_t permute(std::uint32_t, std::uint32_t, std::uint32_t) noexcept
    asm("llvm.nvvm.prmt");
} // namespace nvvm

template <class T>
concept word = std::is_same_v<T, std::int32_t> || std::is_same_v<T, std::uint32_t>;

template <class A, class B>
using dot_result =
    std::conditional_t<std::is_signed_v<A> || std::is_signed_v<B>, std::int32_t, std::uint32_t>;

template <word T> inline constexpr const char *word_type = std::is_signed_v<T> ? ".s32" : ".u32";

// Field `index` of `Bits` bits, extended as T's sign says, modulo 2^32.
template <unsigned Bits, word T>
CXO_INLINE constexpr std::uint32_t field(T packed, unsigned index) noexcept {
  return static_cast<std::uint32_t>(static_cast<T>(packed << (32 - Bits * (index + 1))) >>
                                    (32 - Bits));
}

CXO_INLINE constexpr unsigned permute_source(permute_mode mode, std::uint32_t selector,
                                             unsigned byte) noexcept {
  const unsigned low = selector % 4;
  switch (mode) {
  case permute_mode::forward_extract:
    return low + byte;
  case permute_mode::backward_extract:
    return (low - byte) % 8;
  case permute_mode::replicate_8:
    return low;
  case permute_mode::clamp_left:
    return byte > low ? byte : low;
  case permute_mode::clamp_right:
    return byte < low ? byte : low;
  case permute_mode::replicate_16:
    return low % 2 * 2 + byte % 2;
  case permute_mode::generic:
    break;
  }
  return selector >> 4 * byte & 15;
}

inline constexpr const char *permute_names[] = {"",     ".f4e", ".b4e", ".rc8",
                                                ".ecl", ".ecr", ".rc16"};

template <unsigned Half, word A, word B>
CXO_INLINE constexpr dot_result<A, B> dot2(A a, B b, dot_result<A, B> sum) noexcept {
  if (use_instruction())
    return compute<dot_result<A, B>, join(Half ? "dp2a.hi" : "dp2a.lo", word_type<A>, word_type<B>,
                                          " %0, %1, %2, %3;")>(a, b, sum);
  return static_cast<dot_result<A, B>>(static_cast<std::uint32_t>(sum) +
                                       field<16>(a, 0) * field<8>(b, 2 * Half) +
                                       field<16>(a, 1) * field<8>(b, 2 * Half + 1));
}

} // namespace detail

// Picks four of the eight bytes of `low` and `high`. Each hexadecimal digit of `selector` numbers
// the source of one byte; adding 8 to it gives that byte's sign in all eight bits.
template <permute_mode Mode = permute_mode::generic>
CXO_INLINE constexpr std::uint32_t permute_bytes(std::uint32_t low, std::uint32_t high,
                                                 std::uint32_t selector) noexcept {
  using namespace detail;
  if (use_instruction()) {
#ifdef __CXO__ // Other compilers keep this branch unless they optimise, and have no such intrinsic.
    if constexpr (Mode == permute_mode::generic)
      return nvvm::permute(low, high, selector);
#endif
    return compute<std::uint32_t, join("prmt.b32", permute_names[static_cast<int>(Mode)],
                                       " %0, %1, %2, %3;")>(low, high, selector);
  }
  const std::uint64_t both = std::uint64_t{high} << 32 | low;
  std::uint32_t result = 0;
  for (unsigned i = 0; i < 4; ++i) {
    const unsigned source = permute_source(Mode, selector, i);
    const auto byte = static_cast<std::uint32_t>(both >> source % 8 * 8 & 0xff);
    result |= (source < 8 ? byte : (byte >> 7) * 0xff) << 8 * i;
  }
  return result;
}

// `sum` plus the dot product of the four bytes of `a` and those of `b`, modulo 2^32. The bytes of
// an `int32_t` are signed, and those of a `uint32_t` are not.
template <detail::word A, detail::word B>
CXO_INLINE constexpr detail::dot_result<A, B> dot4(A a, B b,
                                                   detail::dot_result<A, B> sum = 0) noexcept {
  using namespace detail;
  if (use_instruction())
    return compute<dot_result<A, B>, join("dp4a", word_type<A>, word_type<B>, " %0, %1, %2, %3;")>(
        a, b, sum);
  auto total = static_cast<std::uint32_t>(sum);
  for (unsigned i = 0; i < 4; ++i)
    total += field<8>(a, i) * field<8>(b, i);
  return static_cast<dot_result<A, B>>(total);
}

// The same for the two halves of `a`, and the low or the high two bytes of `b`.
template <detail::word A, detail::word B>
CXO_INLINE constexpr detail::dot_result<A, B> dot2_low(A a, B b,
                                                       detail::dot_result<A, B> sum = 0) noexcept {
  return detail::dot2<0>(a, b, sum);
}
template <detail::word A, detail::word B>
CXO_INLINE constexpr detail::dot_result<A, B> dot2_high(A a, B b,
                                                        detail::dot_result<A, B> sum = 0) noexcept {
  return detail::dot2<1>(a, b, sum);
}

// `sum` plus the distances between the four bytes of `a` and those of `b`, modulo 2^32.
template <detail::word T>
CXO_INLINE constexpr std::uint32_t sum_distances4(T a, T b, std::uint32_t sum = 0) noexcept {
  using namespace detail;
  if (use_instruction())
    return compute<std::uint32_t, join("vabsdiff4.u32", word_type<T>, word_type<T>,
                                       ".add %0, %1, %2, %3;")>(a, b, sum);
  for (unsigned i = 0; i < 4; ++i) {
    const auto difference = static_cast<std::int32_t>(field<8>(a, i) - field<8>(b, i));
    sum += static_cast<std::uint32_t>(difference < 0 ? -difference : difference);
  }
  return sum;
}

// The high half of the full product.
template <class T>
  requires std::is_integral_v<T> && (sizeof(T) == 4 || sizeof(T) == 8)
CXO_INLINE constexpr T multiply_high(T a, T b) noexcept {
  using namespace detail;
  if (use_instruction())
    return compute<T, join(std::is_signed_v<T> ? "mul.hi.s" : "mul.hi.u", 8 * sizeof(T),
                           " %0, %1, %2;")>(a, b);
  using wide = std::conditional_t<std::is_signed_v<T>, __int128_t, __uint128_t>;
  return static_cast<T>(static_cast<wide>(a) * static_cast<wide>(b) >> 8 * sizeof(T));
}

// The high word of `high:low` shifted left by `count` modulo 32.
CXO_INLINE constexpr std::uint32_t funnel_shift_left(std::uint32_t low, std::uint32_t high,
                                                     std::uint32_t count) noexcept {
  if (detail::use_instruction())
    return detail::compute<std::uint32_t, "shf.l.wrap.b32 %0, %1, %2, %3;">(low, high, count);
  return static_cast<std::uint32_t>((std::uint64_t{high} << 32 | low) << count % 32 >> 32);
}

// The low word of `high:low` shifted right by `count` modulo 32.
CXO_INLINE constexpr std::uint32_t funnel_shift_right(std::uint32_t low, std::uint32_t high,
                                                      std::uint32_t count) noexcept {
  if (detail::use_instruction())
    return detail::compute<std::uint32_t, "shf.r.wrap.b32 %0, %1, %2, %3;">(low, high, count);
  return static_cast<std::uint32_t>((std::uint64_t{high} << 32 | low) >> count % 32);
}

template <class T>
  requires std::is_unsigned_v<T> && (sizeof(T) == 4 || sizeof(T) == 8)
CXO_INLINE constexpr T reverse_bits(T bits) noexcept {
  if (detail::use_instruction())
    return detail::compute<T, detail::join("brev.b", 8 * sizeof(T), " %0, %1;")>(bits);
  T result = 0;
  for (unsigned i = 0; i < 8 * sizeof(T); ++i)
    result = result << 1 | (bits >> i & 1);
  return result;
}

// The position of the set bit that has `n` set bits below it, or 32 if there is none.
CXO_INLINE constexpr unsigned nth_set_bit(std::uint32_t bits, unsigned n) noexcept {
  if (n >= static_cast<unsigned>(__builtin_popcount(bits)))
    return 32;
  if (detail::use_instruction())
    return detail::compute<unsigned, "fns.b32 %0, %1, 0, %2;">(bits, n + 1);
  for (; n > 0; --n)
    bits &= bits - 1;
  return static_cast<unsigned>(__builtin_ctz(bits));
}

} // namespace cxo
