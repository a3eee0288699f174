// What the compiler calls in host code, in place of device primitives. Both print and abort.
#pragma once

#include <cxo/detail/primitives.hpp>

#include <cstdint>

extern "C" {
[[noreturn]] void cxo_host_misuse(const char *Primitive) noexcept;
[[noreturn]] void cxo_host_fault(cxo::detail::site_kind Kind, const char *Text, std::uint64_t A,
                                 std::uint64_t B) noexcept;
}
