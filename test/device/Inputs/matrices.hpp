// Matrices of small whole numbers, whose products are exact in any type and any order.
#pragma once

#include "compare.hpp"

#include <cxo/fragment.hpp>

namespace test {

template <class T> constexpr int element(unsigned matrix, unsigned row, unsigned column) {
  const auto random = static_cast<int>(hash((matrix * 1024 + row) * 1024 + column) >> 8);
  if (std::is_same_v<T, cxo::mma::bit>)
    return random % 2;
  if (std::is_same_v<T, cxo::mma::int4> || std::is_same_v<T, cxo::mma::uint4>)
    return random % 16 - 8 * std::is_same_v<T, cxo::mma::int4>;
  if (std::is_same_v<T, std::int8_t> || std::is_same_v<T, uint8_t>)
    return random % 256 - 128 * std::is_signed_v<T>;
  return random % 9 - 4;
}

// Keeps up to two of every four units of a row, at random.
template <class A> constexpr int sparse_element(unsigned row, unsigned column) {
  constexpr bool nibbles = cxo::detail::matrix_element<A>::bits == 4;
  constexpr unsigned units = std::is_same_v<A, cxo::tfloat32> ? 2 : 4;
  const unsigned unit = nibbles ? column / 2 : column, random = hash(row * 64 + unit / units);
  const bool kept = unit % units == random % units || (units == 4 && unit % 4 == random / 4 % 4);
  return kept ? element<A>(0, row, column) : 0;
}

template <class T> std::string name_of() {
  const std::string text = __PRETTY_FUNCTION__;
  return text.substr(text.find('['));
}

// A thread's elements of a matrix, in the order in which the PTX manual lists them.
template <class Fragment> auto elements_of(const Fragment &fragment) {
  std::array<double, Fragment::size()> values;
  for (unsigned j = 0; j < fragment.size(); ++j) {
    cxo::unroll();
    values[j] = fragment.get(j);
  }
  return values;
}

// What that must be for thread `t`, for an accumulator whose elements are `at(row, column)`.
template <unsigned M, unsigned N> auto accumulator_elements(unsigned t, auto at) {
  std::array<double, M * N / (M == 64 ? 128 : 32)> values;
  for (unsigned j = 0; j < values.size(); ++j)
    values[j] = at(t / 32 * 16 + t % 32 / 4 + j / 2 % 2 * 8, j / 4 * 8 + t % 4 * 2 + j % 2);
  return values;
}

} // namespace test
