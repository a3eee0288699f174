// An element type whose operation faults unless it is given neighbours, in order.
#pragma once

#include <cassert>
#include <cstddef>
#include <cstdint>

// The positions from `first` to `last`, and enough other bytes to make `Words` words.
template <std::size_t Words = 3> struct span {
  explicit span(std::uint32_t at) : first(at), last(at) {
    for (std::uint32_t i = 0; std::uint32_t &sum : sums)
      sum = at * at + i++;
  }
  bool operator==(const span &) const = default;

  std::uint32_t first, last, sums[Words - 2];
};

struct join {
  template <std::size_t Words> span<Words> operator()(span<Words> a, const span<Words> &b) const {
    assert(a.last + 1 == b.first);
    a.last = b.last;
    for (std::size_t i = 0; i < Words - 2; ++i)
      a.sums[i] += b.sums[i];
    return a;
  }
};
