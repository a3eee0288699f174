// One function of tangled control flow runs on a tile in a kernel, and on a number on the host.
//
// REQUIRES: tileiras
// RUN: %cxx -O1 %s -o %t
// RUN: %run %t
#include "Inputs/expect.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <optional>
#include <utility>

template <class V> struct state {
  V value, last;
  int steps = 0;

  void step(unsigned by) {
    last = std::exchange(value, value * 3U + last + by);
    ++steps;
  }
};

template <class V> V leave_early(state<V> &s, unsigned n) {
  for (int i = 0; i < 6; ++i)
    for (unsigned j = 0; j <= n % 5; ++j) {
      if ((n + i * j) % 11 == 3)
        return s.last;
      if (j == 3 && (n & 8 || i == 4))
        break;
      if ((i ^ j) & 1)
        continue;
      s.step(i + j);
    }
  return s.value;
}

template <class V> void jump(state<V> &s, unsigned n) {
  unsigned left = n % 7;
  if (n & 16)
    goto inside;
  while (left > 0) {
    s.step(1);
  inside:
    s.step(left);
    if (left == 0)
      break;
    --left;
  }
  do
    switch (n % 9) {
    case 0:
      s.step(5);
      [[fallthrough]];
    case 4:
      s.step(6);
      break;
    case 2:
    case 7:
      continue;
    case 5:
      return;
    default:
      if ((n > 40 && n % 2) || (n < 20 && n % 3))
        s.step(7);
      else
        s.step(8);
    }
  while ((n /= 3) > 0);
}

template <class V> void count(state<V> &s, unsigned n) {
  int i = static_cast<int>(n % 4) - 2;
  for (; i <= static_cast<int>(n % 9); i += 2)
    s.step(i);
  s.step(i);
  for (std::size_t k = n % 3; k < n % 8; ++k)
    s.step(k);
  for (int k = n % 5; k >= 0; --k)
    s.step(k);
  for (int k = 0; k != static_cast<int>(n % 4); ++k)
    if (k % 2)
      s.step(k);
}

template <class V> void index(state<V> &s, unsigned n) {
  static constexpr unsigned primes[] = {2, 3, 5, 7, 11, 13};
  std::array<V, 4> ring = {s.value, s.last, s.value + 1U, s.last + 2U};
  for (V &each : ring)
    each += primes[n % 6];
  for (unsigned k = 0; k < n % 7; ++k)
    ring[(k + n) % 4] += ring[k % 4] * 5U;
  const V &chosen = n & 4 ? ring[1] : s.value;
  s.value = chosen ^ ring[n / 3 % 4];
}

unsigned scalars(unsigned n) {
  const float x = static_cast<float>(n) * 0.25F - 9;
  const std::optional<int> some = n % 3 ? std::optional<int>(n) : std::nullopt;
  const auto [low, high] = std::minmax({n % 7, n % 5, n % 11});
  return std::popcount(n) + std::countl_zero(n) * 3 + std::rotl(n * 2654435761U, n % 32) +
         (n > 30 ? n - 30 : 0) +
         static_cast<int>(std::round(x) * 5 + std::rint(x) * 7 + std::trunc(x)) +
         static_cast<int>(std::copysign(2.0F, x)) + std::isnan(std::sqrt(x)) +
         std::isinf(1 / x) * 9 + static_cast<int>(std::fmod(x, 4) * 4) + some.value_or(17) +
         low * high + std::clamp(static_cast<int>(n) - 50, -9, 9) / 2 +
         static_cast<int>(cxo::half(x * 300.1F));
}

template <class V> V tangle(V seed, unsigned n) {
  state<V> s{seed, seed};
  s.value += leave_early(s, n);
  jump(s, n);
  count(s, n);
  index(s, n);
  return s.value + s.last + (s.steps + scalars(n));
}

[[cxo::tile_kernel, cxo::tile_aligned]] void kernel(ct::partition<unsigned, 1, 8> out) {
  const unsigned n = out.index(0);
  if (n == 13)
    return;
  out.store(tangle(out.load(), n));
}

int main() {
  cxo::stream s;
  auto values = cxo::tensor<unsigned, 2>::arange(s, {200, 8});
  cxo::launch<kernel>(s, values);
  const auto got = values.to_vector(s);
  for (unsigned i = 0; i < got.size(); ++i)
    expect(got[i] == (i / 8 == 13 ? i : tangle(i, i / 8)), "an element");
  return failures != 0;
}
