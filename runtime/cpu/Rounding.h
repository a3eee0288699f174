// Floating-point arithmetic with a chosen rounding, which compiled code cannot express.
#pragma once

#include <cxo/detail/simt.hpp>

namespace cxo::rt::cpu {

/// Operands that `Op` does not take are ignored.
float roundedFloat(detail::rounded_op Op, detail::direction To, float A, float B, float C) noexcept;
double roundedDouble(detail::rounded_op Op, detail::direction To, double A, double B,
                     double C) noexcept;

} // namespace cxo::rt::cpu
