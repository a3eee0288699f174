// The operations for reductions and scans that <functional> lacks.
#pragma once

#include <cxo/detail/primitives.hpp>

namespace cxo {

// `std::min` as a function object.
template <class T = void> struct minimum {
  CXO_INLINE constexpr T operator()(const T &a, const T &b) const { return b < a ? b : a; }
};
template <> struct minimum<void> {
  template <class T> CXO_INLINE constexpr T operator()(const T &a, const T &b) const {
    return b < a ? b : a;
  }
};

// `std::max` as a function object.
template <class T = void> struct maximum {
  CXO_INLINE constexpr T operator()(const T &a, const T &b) const { return a < b ? b : a; }
};
template <> struct maximum<void> {
  template <class T> CXO_INLINE constexpr T operator()(const T &a, const T &b) const {
    return a < b ? b : a;
  }
};

} // namespace cxo
