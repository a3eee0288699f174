// Hoisted guards and strides taken in rounds change no result: not at a block's edge, nor where an
// index wraps around, nor in a loop that carries a value or leaves early.
// RUN: %cxx -O1 --offload-arch=cpu %s -o %t
// RUN: %t | FileCheck %s
#include <cxo/cxo.hpp>

#include <cstdint>
#include <cstdio>
#include <initializer_list>
#include <limits>
#include <vector>

using marks = cxo::slice<unsigned>;

unsigned runs = 0, wrong = 0;

template <class Index> Index plus(Index a, std::uint64_t b) { return static_cast<Index>(a + b); }

// Runs `body(first + thread, step, bound, marks)` in a block, and in a loop on the host.
template <class Index, class Body> void check(Body body, Index first, Index step, Index bound) {
  static cxo::stream stream;
  for (const unsigned threads : {1, 7, 64}) {
    std::vector<unsigned> wanted(1024);
    for (unsigned t = 0; t < threads; ++t)
      body(plus(first, t), step, bound, marks(wanted.data(), wanted.size()));
    auto got = cxo::buffer<unsigned>::zeroed(stream, wanted.size());
    cxo::launch(
        stream, {.block = {threads}},
        [=](marks out) { body(plus(first, cxo::thread::id().x), step, bound, out); }, got);
    ++runs;
    wrong += got.to_vector(stream) != wanted;
  }
}

unsigned &at(marks out, std::uint64_t i) { return out[i % 1024]; }

template <class Index> void guards() {
  constexpr Index top = std::numeric_limits<Index>::max();
  const auto body = [](Index i, Index other, Index bound, marks out) {
    if (i < bound && i != other)
      at(out, i) += 1;
    if (static_cast<std::size_t>(i) >= static_cast<std::size_t>(other))
      at(out, i) += 2;
  };
  for (const Index first : {Index(0), Index(100), Index(-40), Index(top - 30)})
    for (const int length : {0, 1, 6, 7, 63, 64, 65})
      for (const int other : {-1, 0, 5, 63, 64})
        check(body, first, plus(first, other), plus(first, length));
}

template <class Index> void strides() {
  const auto each = [](auto body) {
    constexpr Index top = std::numeric_limits<Index>::max();
    for (const Index first :
         {Index(0), Index(-top / 2 * std::is_signed_v<Index>), Index(top - 999)})
      for (const Index step : {1, 64, 100})
        for (const int length : {0, 1, 63, 64, 65, 128, 300})
          check(body, first, step, plus(first, length));
  };
  const auto counting = [](Index i, Index step, Index bound, marks out) {
    for (unsigned turn = 1; i < bound; i = plus(i, step), turn += 2)
      at(out, i) += turn;
  };
  each(counting);
  each([](Index i, Index step, Index bound, marks out) {
    for (unsigned digest = 1; i < bound; i += step)
      at(out, i) += digest *= 3;
  });
  each([](Index i, Index step, Index bound, marks out) {
    for (; i < bound && i % 5 != 0; i += step)
      at(out, i) += 1;
  });
  each([](Index i, Index step, Index bound, marks out) {
    at(out, i) += 100;
    for (; i < bound; i += step)
      at(out, i) += 1;
  });
  // Always one step, even in a thread that starts beyond the bound.
  each([](Index i, Index step, Index bound, marks out) {
    do
      at(out, i) += 1;
    while ((i += step) < bound);
  });

  // Indices that wrap around: after some steps, among the threads, and going down.
  if constexpr (std::is_unsigned_v<Index>) {
    constexpr Index top = std::numeric_limits<Index>::max();
    check<Index>(counting, 0, top / 8 * 3, top / 8 * 7 - 1000);
    check<Index>(counting, top - 30, 64, 300);
    check<Index>(counting, 500, -64, 600);
  }
}

int main() {
  guards<int>();
  guards<unsigned>();
  guards<long>();
  guards<unsigned long>();
  strides<int>();
  strides<unsigned>();
  strides<long>();
  strides<unsigned long>();
  // CHECK: 0 of 5478 wrong
  std::printf("%u of %u wrong\n", wrong, runs);

  // The check of the last thread alone fails.
  cxo::stream stream;
  auto out = cxo::buffer<unsigned>::zeroed(stream, 255);
  try {
    cxo::launch(
        stream, {.grid = {2}, .block = {64}},
        [](marks out) {
          for (auto i : cxo::thread::grid_stride(256))
            // CHECK: thread_loops_results.cpp:[[@LINE+1]] in block (1, 0, 0), thread (63, 0, 0): index 255 is out of bounds
            out[i] = 1;
        },
        out);
    stream.sync();
  } catch (const cxo::error &error) {
    std::puts(error.what());
  }
}
