// Atomics on 16 bytes, and sums of vectors.
// RUN: %cxx -O1 %s -o %t
// RUN: %run %t
// RUN: %cxx --device-opt=0 %s -o %t.plain
// RUN: %run %t.plain
#include "../Inputs/compare.hpp"

#include <cxo/half.hpp>

#include <algorithm>
#include <atomic>

using namespace cxo;
using namespace test;
using enum std::memory_order;

// Its halves agree unless an access tore it.
struct alignas(16) pair {
  uint64_t count, check;
};
pair pair_of(unsigned count) { return {count, hash64(count)}; }
bool is_whole(pair p) { return p.check == hash64(static_cast<unsigned>(p.count)); }

template <scope Scope> unsigned take_ticket(pair &counter) {
  const atomic_ref<pair, Scope> shared(counter);
  pair old = shared.load(acquire);
  while (is_whole(old) && !shared.compare_exchange_weak(old, pair_of(old.count + 1), acq_rel)) {
  }
  return is_whole(old) ? old.count : ~0U;
}

void sixteen_bytes() {
  auto tickets = results(
      shape(8, 64), [](unsigned, slice<pair> all) { return take_ticket<scope::system>(all[0]); },
      std::vector{pair_of(0)});
  std::ranges::sort(tickets);
  expect_each("compare_exchange", tickets, [](unsigned i) { return i; });

  // Each value but the last is taken out once, and the last thread's is left.
  auto taken = results(shape(1, 64), [](unsigned i) {
    static shared_array<pair, 1> slot;
    const atomic_ref<pair, scope::block> shared(slot[0]);
    if (i == 63)
      shared.store(pair_of(63), release);
    block::sync();
    pair old = i < 63 ? shared.exchange(pair_of(i), relaxed) : pair();
    block::sync();
    if (i == 63)
      old = shared.load();
    return is_whole(old) ? old.count : ~0U;
  });
  std::ranges::sort(taken);
  expect_each("exchange", taken, [](unsigned i) { return i; });

  compare(
      "wait", shape(1, 64),
      [](unsigned i, slice<pair> flag) {
        const atomic_ref shared(flag[0]);
        if (i == 63)
          shared.store(pair_of(7), release);
        shared.wait(pair_of(0), acquire);
        return shared.load(relaxed).count;
      },
      [](unsigned) { return 7; }, std::vector{pair_of(0)});

  pair own = pair_of(4);
  expect("on the host", take_ticket<scope::system>(own) == 4 && own.count == 5 && is_whole(own));
}

// Element N goes up by N + 1, in global memory in block 0 and in shared memory in block 1.
template <class T, std::size_t N> void vectors() {
  const auto got = results(
      shape(2, 16),
      [](unsigned i, slice<vec<T, N>> global) {
        static shared_array<vec<T, N>, 1> shared;
        vec<T, N> &sums = i < 16 ? global[0] : shared[0], step;
        for (unsigned n = 0; n < N; ++n)
          step[n] = T(n + 1);
        if (i == 16)
          sums = {};
        block::sync();
        const vec<T, N> old = atomic_ref(sums).fetch_add(step, relaxed);
        block::sync();
        return std::array{sums, old};
      },
      std::vector<vec<T, N>>(1));
  for (unsigned n = 0; n < N; ++n) {
    const std::string name = std::to_string(N) + " of " + std::to_string(sizeof(T)) + " bytes";
    expect_each("sums of " + name, tabulate(32, [&](unsigned i) { return float{got[i][0][n]}; }),
                [&](unsigned) { return 16 * (n + 1); });
    auto olds = tabulate(32, [&](unsigned i) { return float{got[i][1][n]}; });
    std::ranges::sort(olds);
    expect_each("results of " + name, olds, [&](unsigned i) { return i / 2 * (n + 1); });
  }
}

int main() {
  sixteen_bytes();
  vectors<float, 2>();
  vectors<float, 4>();
  vectors<half, 4>();
  vectors<bfloat16, 8>();
  return summary();
}
