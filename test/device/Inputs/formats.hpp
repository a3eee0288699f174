// Narrow floating-point formats from their definitions, sharing no code with <cxo/half.hpp>.
#pragma once

#include <cxo/fp.hpp>

#include <algorithm>
#include <cmath>
#include <limits>

namespace test {

struct format {
  const char *name;
  int exponent_bits, mantissa_bits;
  double largest;
  bool has_infinity;

  int width() const { return 1 + exponent_bits + mantissa_bits; }
  int lowest_exponent() const { return 2 - (1 << (exponent_bits - 1)); }

  double decode(unsigned code) const {
    const int mantissa = static_cast<int>(code) % (1 << mantissa_bits);
    const int exponent = static_cast<int>(code >> mantissa_bits) % (1 << exponent_bits);
    double value = std::ldexp(mantissa + (exponent ? 1 << mantissa_bits : 0),
                              std::max(exponent, 1) - 1 + lowest_exponent() - mantissa_bits);
    if (value > largest)
      value = has_infinity && mantissa == 0 ? INFINITY : NAN;
    return code >> (width() - 1) & 1 ? -value : value;
  }

  double round(long double exact, cxo::fp::mode mode = cxo::fp::nearest) const {
    namespace fp = cxo::fp;
    const auto has = [&](fp::mode part) { return (mode | part) == mode; };
    if (std::isnan(exact))
      return NAN;
    if (has(fp::relu) && std::signbit(exact))
      return 0;
    const bool saturates = has(fp::finite) || width() <= 8;
    if (std::isinf(exact))
      return saturates ? std::copysign(largest, exact) : exact;

    const int unit = std::max(std::ilogb(exact), lowest_exponent()) - mantissa_bits;
    const long double units = std::ldexp(exact, -unit);
    const long double whole = has(fp::toward_zero)    ? std::trunc(units)
                              : has(fp::down)         ? std::floor(units)
                              : has(fp::up)           ? std::ceil(units)
                              : has(fp::nearest_away) ? std::round(units)
                                                      : std::nearbyint(units);
    const long double rounded = std::ldexp(whole, unit);
    if (std::abs(rounded) <= largest)
      return rounded;
    const bool inward = has(fp::toward_zero) || has(exact < 0 ? fp::up : fp::down);
    return std::copysign(saturates || inward ? largest : INFINITY, exact);
  }
};

template <class T> extern const format format_of;
template <> inline const format format_of<cxo::half> = {"half", 5, 10, 65504, true};
template <> inline const format format_of<cxo::bfloat16> = {"bfloat16", 8, 7, 0x1.fep127, true};
template <> inline const format format_of<cxo::tfloat32> = {"tfloat32", 8, 10, 0x1.ffcp127, true};
template <> inline const format format_of<cxo::float8_e4m3> = {"e4m3", 4, 3, 448, false};
template <> inline const format format_of<cxo::float8_e5m2> = {"e5m2", 5, 2, 57344, true};
template <> inline const format format_of<cxo::float6_e2m3> = {"e2m3", 2, 3, 7.5, false};
template <> inline const format format_of<cxo::float6_e3m2> = {"e3m2", 3, 2, 28, false};
template <> inline const format format_of<cxo::float4_e2m1> = {"e2m1", 2, 1, 6, false};

} // namespace test
