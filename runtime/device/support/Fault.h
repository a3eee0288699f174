// Ends the thread with a report.
#pragma once

#include <cxo/detail/primitives.hpp>

namespace cxo::device {

/// `Text` must be a literal.
[[noreturn]] CXO_INLINE void fault(const char *Text) {
  __cxo_fault(detail::site_kind::message, Text, 0, 0);
}

} // namespace cxo::device
