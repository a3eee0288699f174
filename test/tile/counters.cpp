// Loops that load, and that `tileiras` therefore pipelines, with counters of every type and range.
//
// REQUIRES: tileiras
// RUN: %cxx -O1 %s -o %t
// RUN: %run %t
#include "Inputs/expect.hpp"

#include <cstdint>
#include <limits>

template <class Counter, int Step>
[[cxo::tile_kernel, cxo::tile_aligned]] void
total(cxo::tensor_view<const int, 1> in, ct::partition<int, 64> out, Counter first, Counter end) {
  cxo::tile<int, 64> sum;
  for (Counter k = first; k < end; k += Step)
    sum += ct::load<64>(in, static_cast<int>(k & 7));
  out.store(sum);
}

template <class Counter, int Step = 1> void check(const char *name) {
  using limits = std::numeric_limits<Counter>;
  cxo::stream s;
  const auto in = cxo::tensor<int, 1>::arange(s, 8 * 64);
  auto out = cxo::tensor<int, 1>::zeros(s, 64);
  constexpr Counter middle = limits::is_signed ? -4 : limits::max() / 2 - 4;
  for (const Counter base : {limits::min(), middle, Counter{limits::max() - 19 - Step}})
    for (const int first : {0, 5})
      for (const int end : {0, 1, 2, 6, 20}) {
        int wanted = 0;
        for (int k = first; k < end; k += Step)
          wanted += static_cast<int>((base + k) & 7) * 64 + 9;
        cxo::launch<total<Counter, Step>>(s, in, out, base + first, base + end);
        expect(out.to_vector(s)[9] == wanted, name);
      }
}

int main() {
  check<int>("int");
  check<int, 3>("int by 3");
  check<unsigned>("unsigned");
  check<unsigned, 2>("unsigned by 2");
  check<std::int64_t>("int64_t");
  check<std::size_t>("size_t");
  return failures != 0;
}
