// Short aligned vectors, and loads and stores that move one in a single instruction.
#pragma once

#include <cxo/cache_policy.hpp>
#include <cxo/detail/assembly.hpp>
#include <cxo/detail/simt.hpp>
#include <cxo/slice.hpp>

#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace cxo {

// N elements, aligned to their total size or to 16 bytes, whichever is less. It is an aggregate,
// `vec<float, 4>{1, 2, 3, 4}`, and its operators work element by element.
template <class T, std::size_t N>
struct alignas(N * sizeof(T) < 16 ? N * sizeof(T) : 16) [[gnu::may_alias]] vec {
  static_assert(N > 0 && (N * sizeof(T) & (N * sizeof(T) - 1)) == 0,
                "the size of a vec in bytes must be a power of two");

  using value_type = T;

  T elements[N];

  CXO_INLINE static constexpr vec filled(T value) noexcept {
    vec result{};
    for (T &element : result.elements)
      element = value;
    return result;
  }

  CXO_INLINE static constexpr std::size_t size() noexcept { return N; }
  CXO_INLINE constexpr T *data() noexcept { return elements; }
  CXO_INLINE constexpr const T *data() const noexcept { return elements; }
  CXO_INLINE constexpr T *begin() noexcept { return elements; }
  CXO_INLINE constexpr const T *begin() const noexcept { return elements; }
  CXO_INLINE constexpr T *end() noexcept { return elements + N; }
  CXO_INLINE constexpr const T *end() const noexcept { return elements + N; }

  // Faults if `i` is out of bounds.
  CXO_INLINE constexpr T &operator[](std::size_t i) noexcept {
    detail::expect_index(i, N);
    return elements[i];
  }
  CXO_INLINE constexpr const T &operator[](std::size_t i) const noexcept {
    detail::expect_index(i, N);
    return elements[i];
  }

  friend constexpr bool operator==(const vec &, const vec &) = default;
};

#define CXO_VEC_OPERATOR(op)                                                                       \
  template <class T, std::size_t N>                                                                \
  CXO_INLINE constexpr vec<T, N> operator op(vec<T, N> a, vec<T, N> b) noexcept {                  \
    for (std::size_t i = 0; i < N; ++i)                                                            \
      a.elements[i] = static_cast<T>(a.elements[i] op b.elements[i]);                              \
    return a;                                                                                      \
  }                                                                                                \
  template <class T, std::size_t N>                                                                \
  CXO_INLINE constexpr vec<T, N> operator op(vec<T, N> a, std::type_identity_t<T> b) noexcept {    \
    return a op vec<T, N>::filled(b);                                                              \
  }                                                                                                \
  template <class T, std::size_t N>                                                                \
  CXO_INLINE constexpr vec<T, N> operator op(std::type_identity_t<T> a, vec<T, N> b) noexcept {    \
    return vec<T, N>::filled(a) op b;                                                              \
  }                                                                                                \
  template <class T, std::size_t N, class Other>                                                   \
  CXO_INLINE constexpr vec<T, N> &operator op## = (vec<T, N> & a, Other b) noexcept {              \
    return a = a op b;                                                                             \
  }
CXO_VEC_OPERATOR(+)
CXO_VEC_OPERATOR(-)
CXO_VEC_OPERATOR(*)
CXO_VEC_OPERATOR(/)
#undef CXO_VEC_OPERATOR

namespace detail {

template <class T> struct element_of : std::type_identity<T> {};
template <class T, std::size_t N> struct element_of<vec<T, N>> : std::type_identity<T> {};

// From sm_90, one instruction takes two 16-bit integers. Otherwise each goes through `plain`. Sums
// stay apart, since `ptxas` can miscompile `add.s16x2`.
template <text Opcode, class T, std::size_t N, class F>
CXO_INLINE constexpr vec<T, N> on_integers(vec<T, N> a, vec<T, N> b, F plain) noexcept {
  if constexpr (sizeof(T) == 2 && N > 1) {
    if (use_instruction() && __cxo_arch_in("90")) {
      __cxo_require("arithmetic on pairs of integers", "90", 80);
      for (std::size_t i = 0; i < N; i += 2) {
        const auto pair =
            compute<vec<T, 2>, join(Opcode, std::is_signed_v<T> ? ".s" : ".u", "16x2 %0, %1, %2;")>(
                vec<T, 2>{a.elements[i], a.elements[i + 1]},
                vec<T, 2>{b.elements[i], b.elements[i + 1]});
        a.elements[i] = pair.elements[0];
        a.elements[i + 1] = pair.elements[1];
      }
      return a;
    }
  }
  for (std::size_t i = 0; i < N; ++i)
    a.elements[i] = static_cast<T>(plain(a.elements[i], b.elements[i]));
  return a;
}

} // namespace detail

// The lesser or the greater of each two integers. For floats, <cxo/fp.hpp> has `min` and `max`.
template <class T, std::size_t N>
  requires std::is_integral_v<T>
CXO_INLINE constexpr vec<T, N> elementwise_min(vec<T, N> a, vec<T, N> b) noexcept {
  return detail::on_integers<"min">(a, b, [](T x, T y) { return y < x ? y : x; });
}
template <class T, std::size_t N>
  requires std::is_integral_v<T>
CXO_INLINE constexpr vec<T, N> elementwise_max(vec<T, N> a, vec<T, N> b) noexcept {
  return detail::on_integers<"max">(a, b, [](T x, T y) { return x < y ? y : x; });
}

template <class T, std::size_t N> CXO_INLINE constexpr vec<T, N> operator-(vec<T, N> a) noexcept {
  for (T &element : a.elements)
    element = static_cast<T>(-element);
  return a;
}

// The whole vectors of N elements that `elements` holds; a shorter rest is left out. Faults unless
// it starts at a vector's alignment, as a buffer and a `shared_array` do.
template <std::size_t N, class T> CXO_INLINE auto as_vectors(slice<T> elements) noexcept {
  using plain = vec<std::remove_const_t<T>, N>;
  using vector = std::conditional_t<std::is_const_v<T>, const plain, plain>;
  detail::expect(detail::is_aligned(elements.data(), alignof(vector)),
                 "the slice does not start at the alignment of its vectors");
  return slice<vector>(reinterpret_cast<vector *>(elements.data()), elements.size() / N);
}

// How an access to global memory uses the caches.
enum class cache {
  all,       // both levels
  l2_only,   // not the multiprocessor's own
  streaming, // unlikely to be used again
  read_only, // loads alone: nothing writes the memory while the kernel runs
};

namespace detail {

// A T as the registers of one `ld` or `st`.
template <class T> struct access_registers {
  static_assert(std::is_trivially_copyable_v<T> && sizeof(T) <= 16 && alignof(T) == sizeof(T),
                "one access moves a type of at most 16 bytes that is aligned to its size");

  static constexpr auto type = sizeof(T) > 4 ? join(".v", sizeof(T) / 4, ".b32")
                                             : join(".b", 8 * sizeof(T));

  std::conditional_t<(sizeof(T) < 4), std::uint16_t, std::uint32_t> words[(sizeof(T) + 3) / 4];
};

} // namespace detail

// Reads `source`, which must be in global memory, with a hint for the caches.
template <cache Hint, class T, detail::optional_policy Policy = detail::no_policy>
CXO_INLINE T load(const T &source, Policy policy = {}) noexcept {
  using namespace detail;
  if (!on_gpu())
    return source;
  constexpr const char *names[] = {".ca", ".cg", ".cs", ".nc"};
  access_registers<T> registers;
  emit<join("ld.global", names[static_cast<int>(Hint)], policy_qualifier<Policy>,
            access_registers<T>::type, " %0, [%1]", policy_operand<Policy>(2)),
       Hint == cache::read_only ? ptx_volatile : ptx_ordered>(
      out(registers.words), in_global(__builtin_addressof(source)), policy.native_handle());
  if constexpr (sizeof(T) == 1)
    return detail::bit_cast<T>(static_cast<std::uint8_t>(registers.words[0]));
  else
    return detail::bit_cast<T>(registers);
}

// Writes `target`, which must be in global memory, with a hint for the caches.
template <cache Hint, class T, detail::optional_policy Policy = detail::no_policy>
CXO_INLINE void store(T &target, const std::type_identity_t<T> &value,
                      Policy policy = {}) noexcept {
  using namespace detail;
  static_assert(Hint != cache::read_only, "cache::read_only is for loads");
  if (!on_gpu()) {
    target = value;
    return;
  }
  constexpr const char *names[] = {".wb", ".cg", ".cs"};
  access_registers<T> registers = {};
  __builtin_memcpy(registers.words, __builtin_addressof(value), sizeof(T));
  emit<join("st.global", names[static_cast<int>(Hint)], policy_qualifier<Policy>,
            access_registers<T>::type, " [%0], %1", policy_operand<Policy>(2))>(
      in_global(__builtin_addressof(target)), registers.words, policy.native_handle());
}

// Starts bringing the line of global memory that holds `address` into the second-level cache.
CXO_INLINE void prefetch(const void *address) noexcept {
  if (detail::on_gpu())
    detail::emit<"prefetch.global.L2 [%0];", detail::ptx_volatile>(detail::in_global(address));
}

} // namespace cxo
