// Vector add with no streams: as a pipeline, as a coroutine and as a graph.
#include <cxo/async.hpp>
#include <cxo/cxo.hpp>

#include <cstddef>
#include <cstdio>
#include <numeric>
#include <span>
#include <vector>

[[cxo::kernel]] void vecadd(cxo::slice<const float> a, cxo::slice<const float> b,
                            cxo::disjoint_slice<float> c) {
  auto i = cxo::thread::index_1d();
  if (float *out = c.get(i))
    *out = a[i] + b[i];
}

using floats = cxo::buffer<float>;

// Only describes the work. The two uploads will run side by side, and the host will wait once.
cxo::operation<std::vector<float>> add(std::span<const float> x, std::span<const float> y) {
  return cxo::when_all(floats::from_host(x), floats::from_host(y), floats::uninitialized(x.size()))
      .let_value([](const floats &a, const floats &b, floats &c) {
        return cxo::launch<vecadd>(cxo::launch_config::for_elements(c.size()), a, b, c) >>
               c.to_vector();
      });
}

// The same, step by step. The thread is free for other tasks at each `co_await`.
cxo::task<std::vector<float>> add_in_steps(std::vector<float> x, std::vector<float> y) {
  auto [a, b] = co_await cxo::when_all(floats::from_host(x), floats::from_host(y));
  auto c = co_await floats::uninitialized(a.size());
  co_await cxo::launch<vecadd>(cxo::launch_config::for_elements(c.size()), a, b, c);
  co_return co_await c.to_vector();
}

int main() {
  constexpr std::size_t n = 1000;
  std::vector<float> x(n), y(n, 0.5f);
  std::iota(x.begin(), x.end(), 0.0f);

  bool correct = true;
  auto check = [&](const char *how, const std::vector<float> &sums) {
    for (std::size_t i = 0; i < n; ++i) {
      if (sums.at(i) != x[i] + y[i]) {
        std::printf("async_vecadd: %s, element %zu is %g\n", how, i, sums[i]);
        correct = false;
        return;
      }
    }
  };

  check("as a pipeline", add(x, y).sync());
  check("as a coroutine", add_in_steps(x, y).sync());

  // Each replay reads the two spans again.
  const cxo::graph adder(add(x, y));
  for (int round = 0; round < 3; ++round) {
    std::iota(y.begin(), y.end(), 10.0f * round);
    check("as a graph", *adder.replay().sync());
  }

  if (!correct)
    return 1;
  std::printf("async_vecadd: all %zu elements correct\n", n);
}
