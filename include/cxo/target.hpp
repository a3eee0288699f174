// Choosing code by the processor that it is compiled for, and steering the optimiser.
//
// One parse serves the host and every architecture, so these are not constant expressions: test
// them with a plain `if`. They become constants before optimisation and the other branch vanishes.
#pragma once

#include <cxo/detail/primitives.hpp>
#include <cxo/detail/text.hpp>

namespace cxo {
namespace detail {

// Not constexpr: a call makes its name the compiler's message.
void write_architectures_like_sm_80_or_sm_90a_with_commas_between();

// "sm_90a, sm_100f" as the compiler takes it: "90a,100f".
consteval text<128> parse_architectures(const char *list) {
  text<128> result;
  text_writer writer{result.chars};
  for (;;) {
    for (const char *prefix = "sm_"; *prefix; ++prefix)
      if (*list++ != *prefix)
        write_architectures_like_sm_80_or_sm_90a_with_commas_between();
    const char *number = list;
    while (is_digit(*list))
      writer.put(*list++);
    if (list - number < 2 || list - number > 3)
      write_architectures_like_sm_80_or_sm_90a_with_commas_between();
    if (*list == 'a' || *list == 'f')
      writer.put(*list++);
    if (!*list)
      return result;
    if (*list != ',')
      write_architectures_like_sm_80_or_sm_90a_with_commas_between();
    writer.put(*list++);
    while (*list == ' ')
      ++list;
  }
}

template <text List> inline constexpr text<128> architectures = parse_architectures(List.chars);

} // namespace detail

namespace target {

// Whether this is a kernel's code, on a GPU or on the CPU device.
CXO_INLINE bool is_device() noexcept { return __cxo_on_device(); }

CXO_INLINE bool is_gpu() noexcept { return __cxo_arch() != 0; }

// 90 for sm_90 and sm_90a; 0 on the CPU device and on the host.
CXO_INLINE unsigned architecture() noexcept { return __cxo_arch(); }

// Whether code for one of `Architectures` runs here. "sm_80" is that or any later one, "sm_90a" is
// that alone, and "sm_100f" is any `a` or `f` form in its family.
template <detail::text Architectures> CXO_INLINE bool supports() noexcept {
  return __cxo_arch_in(detail::architectures<Architectures>.chars);
}

// Says that the code that follows needs one of `Architectures`, and PTX ISA `PtxVersion` (86 for
// 8.6). If it is reached for another GPU, the build fails at this line; on the CPU device, the
// launch throws. Both name `feature`, which must be a string literal.
template <detail::text Architectures, unsigned PtxVersion = 0>
CXO_INLINE void require(const char *feature) noexcept {
  __cxo_require(feature, detail::architectures<Architectures>.chars, PtxVersion);
}

} // namespace target

// Asks that the innermost loop around this call be unrolled `Count` times; by default, fully. With
// 1 it stays a loop. Does nothing on the host.
template <unsigned Count = 0> CXO_INLINE void unroll() noexcept { __cxo_unroll(Count); }

} // namespace cxo
