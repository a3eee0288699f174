// The algorithms' kernels have no race and read nothing unwritten, in place or not.
// RUN: %checked %s -o %t
// RUN: %exits 0 %t | count 0
#include <cxo/algorithm.hpp>

#include <array>
#include <cassert>
#include <vector>

// Padding, and the two layouts: in shared memory, and too large for it.
template <std::size_t Words> struct counter {
  char tag;
  std::array<unsigned, Words> counts;
};

template <std::size_t Words> void check(cxo::stream &s, unsigned size) {
  using T = counter<Words>;
  const auto add = [](T a, const T &b) {
    a.counts[0] += b.counts[0];
    return a;
  };
  const auto ones = cxo::buffer<char>::from_host(s, std::vector<char>(size, 1));
  auto whole = cxo::buffer<T>::uninitialized(s, size + 1);
  const cxo::slice<T> values = whole.subslice(size % 2, size);
  cxo::transform(s, ones, values, [](char one) { return T{one, {unsigned(one)}}; });
  assert(cxo::reduce(s, values, T(), add).counts[0] == size);
  cxo::inclusive_scan(s, values, values, add);
  assert(cxo::reduce(s, values, T(), add).counts[0] == size * (size + 1) / 2);
}

int main() {
  cxo::stream s;
  for (const unsigned size : {1, 8001, 9000}) {
    check<2>(s, size);
    check<32>(s, size);
  }
}
