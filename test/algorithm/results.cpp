// The algorithms agree with the standard library's, at every size where their shape changes.
// RUN: %cxx -O1 %s -o %t
// RUN: %run %t | FileCheck %s --implicit-check-not=WRONG
#include "Inputs/span.hpp"

#include <cxo/algorithm.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <numeric>
#include <random>
#include <vector>

namespace {

std::mt19937 engine(1);

void expect(bool holds, const char *what, std::size_t size, std::size_t offset) {
  if (!holds)
    std::printf("WRONG: %s of %zu elements at offset %zu\n", what, size, offset);
}

// The edges of a run, a warp's part, a tile, a group of tiles and, given the time, many groups.
template <class Layout> std::vector<std::size_t> sizes(std::size_t most) {
  std::vector<std::size_t> all = {0, 2, most};
  for (const std::size_t edge : {1U, Layout::run, Layout::per_warp, Layout::per_block,
                                 2 * Layout::per_block, 32 * Layout::per_block})
    if (edge < most)
      all.insert(all.end(), {edge, edge + 1, edge + engine() % edge});
  return all;
}

// A range within a larger buffer, so that it may be misaligned and stray writes show.
template <class T> struct guarded {
  guarded(cxo::stream &s, std::vector<T> values, std::size_t offset, const T &guard)
      : size(values.size()), offset(offset), guard(guard),
        whole(cxo::buffer<T>::from_host(s, padded(std::move(values)))) {}

  std::vector<T> padded(std::vector<T> values) const {
    values.insert(values.begin(), offset, guard);
    values.insert(values.end(), 40, guard);
    return values;
  }
  cxo::slice<T> range() { return whole.subslice(offset, size); }
  bool holds(cxo::stream &s, const std::vector<T> &wanted) const {
    return whole.to_vector(s) == padded(wanted);
  }

  std::size_t size, offset;
  T guard;
  cxo::buffer<T> whole;
};

// `make(i)` is the element at `i`, counting from 1.
template <class T, class Make, class Op>
void combine(cxo::stream &s, const char *name, std::size_t most, Make make, Op op) {
  using In = decltype(make(0U));
  std::vector<std::size_t> all = sizes<cxo::detail::scan_layout<In, T>>(most);
  for (const std::size_t size : sizes<cxo::detail::reduce_layout<In, T>>(most / 8))
    all.push_back(size);
  if (s.get_device().is_gpu())
    all.push_back((std::size_t{60} << 20) / sizeof(T) / 3);

  for (std::size_t turn = 0; const std::size_t size : all) {
    const std::size_t offset = turn++ % 3 == 1 ? 1 + engine() % 3 : 0;
    const T initial(make(0));
    std::vector<In> values;
    std::vector<T> wanted;
    for (unsigned i = 1; i <= size; ++i) {
      const T next(values.emplace_back(make(i)));
      wanted.push_back(i == 1 ? next : T(op(wanted.back(), next)));
    }
    guarded<In> in(s, values, offset, make(0));
    guarded<T> out(s, std::vector<T>(size, initial), turn % 4 == 1, initial);
    expect(cxo::reduce(s, in.range(), initial, op) ==
               (size ? T(op(initial, wanted.back())) : initial),
           "reduction", size, offset);
    cxo::inclusive_scan(s, in.range(), out.range(), op);
    expect(out.holds(s, wanted) && in.holds(s, values), "scan", size, offset);
    if constexpr (std::is_same_v<In, T>) {
      cxo::inclusive_scan(s, in.range(), in.range(), op);
      expect(in.holds(s, wanted), "scan in place", size, offset);
    }
  }
  std::printf("%s: %zu sizes\n", name, all.size());
}

template <class Make, class F> void map(cxo::stream &s, const char *name, Make make, F f) {
  using In = decltype(make(0U));
  using Out = decltype(f(make(0U), make(0U)));
  unsigned cases = 0;
  for (const std::size_t size : {0, 1, 255, 1024, 4096, 8193, 40'001})
    for (const unsigned misaligned : {0, 1, 2, 4}) {
      std::vector<In> left, right;
      std::vector<Out> wanted;
      for (unsigned i = 0; i < size; ++i)
        wanted.push_back(f(left.emplace_back(make(i)), right.emplace_back(make(i + 1))));
      const Out filler = f(make(7), make(8));
      guarded<In> a(s, left, misaligned == 1, make(0)), b(s, right, misaligned == 2, make(0));
      guarded<Out> out(s, std::vector<Out>(size, filler), misaligned == 4, filler);
      cxo::transform(s, a.range(), b.range(), out.range(), f);
      expect(out.holds(s, wanted), "transform", size, misaligned);
      if constexpr (std::is_same_v<In, Out>) {
        cxo::transform(s, a.range(), b.range(), b.range(), f);
        expect(b.holds(s, wanted), "transform in place", size, misaligned);
      }
      ++cases;
    }
  std::printf("%s: %u cases\n", name, cases);
}

} // namespace

int main() {
  cxo::stream s;
  const auto byte = [](unsigned) { return static_cast<std::uint8_t>(engine()); };
  const auto word = [](unsigned) { return static_cast<std::uint32_t>(engine()); };
  using triple = std::array<std::uint8_t, 3>;
  const auto three = [&](unsigned i) { return triple{byte(i), byte(i), byte(i)}; };
  const auto add_three = [](triple a, triple b) {
    return triple{std::uint8_t(a[0] + b[0]), std::uint8_t(a[1] ^ b[1]), b[2]};
  };
  const auto small_span = [](unsigned i) { return span<3>(i); };

  // CHECK: bytes: {{[0-9]+}} sizes
  combine<std::uint8_t>(s, "bytes", 200'000, byte, std::plus<>());
  // CHECK: words:
  combine<std::uint32_t>(s, "words", 600'000, word, std::plus<>());
  // CHECK: widened:
  combine<std::uint64_t>(s, "widened", 50'000, byte, std::plus<>());
  // CHECK: three bytes:
  combine<triple>(s, "three bytes", 50'000, three, add_three);
  // CHECK: spans:
  combine<span<3>>(s, "spans", 200'000, small_span, join());
  // Too large for shared memory, and with small tiles: more groups than a warp looks back.
  // CHECK: large spans:
  combine<span<33>>(s, "large spans", 140'000, [](unsigned i) { return span<33>(i); }, join());

  // CHECK: add words: 28 cases
  map(s, "add words", word, [](std::uint32_t a, std::uint32_t b) { return a * 3 + b; });
  // CHECK: widen: 28 cases
  map(s, "widen", byte, [](std::uint8_t a, std::uint8_t b) { return 0.5 * a - b; });
  // CHECK: compare: 28 cases
  map(s, "compare", word, [](std::uint32_t a, std::uint32_t b) { return char(a < b); });
  // CHECK: add three: 28 cases
  map(s, "add three", three, add_three);
  // CHECK: join: 28 cases
  map(s, "join", small_span, join());

  // A closure runs once for each element, and may capture slices.
  auto calls = cxo::buffer<int>::zeroed(s, 5000);
  std::vector<int> numbers(calls.size());
  std::iota(numbers.begin(), numbers.end(), 0);
  auto indices = cxo::buffer<int>::from_host(s, numbers);
  cxo::transform(s, indices, indices, [count = cxo::slice<int>(calls)](int i) {
    cxo::atomic_ref(count[i]) += 1;
    return -i;
  });
  // CHECK: calls: 5000, at most 1; least: -4999
  std::printf("calls: %d, at most %d; least: %d\n", cxo::reduce(s, calls, 0),
              cxo::reduce(s, calls, 0, cxo::maximum<>()),
              cxo::reduce(s, indices, 0, cxo::minimum<>()));

  // Sums of floats are close to exact, and the same in every run.
  std::vector<float> reals(s.get_device().is_gpu() ? 1 << 24 : 1 << 20);
  std::ranges::generate(reals, [] { return static_cast<float>(engine()) * 0x1p-32f; });
  const double exact = std::accumulate(reals.begin(), reals.end(), 0.0);
  const auto in = cxo::buffer<float>::from_host(s, reals);
  auto out = cxo::buffer<float>::uninitialized(s, in.size());
  const float sum = cxo::reduce(s, in, 0.0f);
  cxo::inclusive_scan(s, in, out);
  const std::vector<float> sums = out.to_vector(s);
  bool same = true;
  for (int run = 0; run < 4; ++run) {
    cxo::inclusive_scan(s, in, out);
    same &= out.to_vector(s) == sums && cxo::reduce(s, in, 0.0f) == sum;
  }
  // CHECK: floats: close 1 1, same 1
  std::printf("floats: close %d %d, same %d\n", std::abs(sum / exact - 1) < 1e-6,
              std::abs(sums.back() / exact - 1) < 1e-5, same);
}
