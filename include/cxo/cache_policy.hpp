// Advice on how long the second-level cache should keep the lines that an access touches.
#pragma once

#include <cxo/detail/assembly.hpp>
#include <cxo/detail/simt.hpp>

#include <cstdint>
#include <type_traits>

namespace cxo {

// The last argument of `cxo::load`, `store`, `copy_async` and the copies of `cxo::tma`. It never
// changes a result. Making one is device code and needs sm_80; the CPU device ignores it.
//
// Each applies to `fraction` of the accesses, above 0 and at most 1, and the rest change nothing.
class cache_policy {
public:
  // For data that is used once.
  CXO_INLINE static cache_policy evict_first(float fraction = 1) noexcept {
    return make<"evict_first">(fraction);
  }
  CXO_INLINE static cache_policy evict_normal(float fraction = 1) noexcept {
    return make<"evict_normal">(fraction);
  }
  // For data that should outlast the rest.
  CXO_INLINE static cache_policy evict_last(float fraction = 1) noexcept {
    return make<"evict_last">(fraction);
  }
  // Leaves each line's priority as it is.
  CXO_INLINE static cache_policy evict_unchanged() noexcept { return make<"evict_unchanged">(1); }

  // The operand of PTX's `.L2::cache_hint`.
  CXO_INLINE std::uint64_t native_handle() const noexcept { return bits_; }

private:
  CXO_INLINE explicit cache_policy(std::uint64_t bits) noexcept : bits_(bits) {}

  template <detail::text Priority> CXO_INLINE static cache_policy make(float fraction) noexcept {
    using namespace detail;
    expect(fraction > 0 && fraction <= 1,
           "a cache policy's fraction must be above 0 and at most 1");
    if (!on_gpu())
      return cache_policy(0);
    __cxo_require("a cache policy", "80", 74);
    return cache_policy(
        compute<std::uint64_t, join("createpolicy.fractional.L2::", Priority, ".b64 %0, %1;")>(
            fraction));
  }

  std::uint64_t bits_;
};

namespace detail {

// Stands in where none is given. The instruction's text leaves its operand out.
struct no_policy {
  CXO_INLINE static marked_operand<std::int64_t, 'n'> native_handle() noexcept { return {}; }
};

template <class T>
concept optional_policy = std::is_same_v<T, cache_policy> || std::is_same_v<T, no_policy>;

template <class Policy>
inline constexpr const char *policy_qualifier =
    when(std::is_same_v<Policy, cache_policy>, ".L2::cache_hint");

// The end of an instruction whose policy is operand `number`.
template <class Policy> consteval auto policy_operand(unsigned number) {
  return std::is_same_v<Policy, cache_policy> ? join(", %", number, ";") : join(";");
}

} // namespace detail
} // namespace cxo
