// What the tests of lazy operations share. Each is a program that checks itself.
#pragma once

#include <cxo/async.hpp>
#include <cxo/cxo.hpp>
#include <cxo/hardware.hpp>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

using ints = cxo::buffer<int>;
using values = std::vector<int>;

inline void expect_at(int line, bool holds, const char *text) {
  if (holds)
    return;
  std::printf("line %d: not so: %s\n", line, text);
  std::fflush(stdout);
  std::_Exit(1);
}

template <class F> bool throws(const char *text, F action) {
  try {
    action();
  } catch (const std::exception &thrown) {
    if (std::strstr(thrown.what(), text))
      return true;
    std::printf("it threw: %s\n", thrown.what());
  }
  return false;
}

#define EXPECT(...) expect_at(__LINE__, (__VA_ARGS__), #__VA_ARGS__)
#define EXPECT_THROWS(text, ...)                                                                   \
  expect_at(__LINE__, throws(text, [&] { (void)(__VA_ARGS__); }), "throws " text)

// On a GPU it starts a millisecond late, so that work which fails to wait for it gets ahead.
[[cxo::kernel]] inline void add(cxo::disjoint_slice<int> all, int amount) {
  if (cxo::target::is_gpu())
    cxo::hardware::nanosleep(1'000'000);
  if (int *each = all.get(cxo::thread::index_1d()))
    *each += amount;
}

[[cxo::kernel]] inline void sum(cxo::slice<const int> a, cxo::slice<const int> b,
                                cxo::disjoint_slice<int> out) {
  const auto i = cxo::thread::index_1d();
  if (int *each = out.get(i))
    *each = a[i] + b[i];
}

[[cxo::kernel]] inline void poke(cxo::slice<int> all, std::size_t i) { ++all[i]; }

inline constexpr auto few = cxo::launch_config::for_elements(32, 32);

inline cxo::operation<> fault(std::size_t index) {
  return ints::zeroed(1).let_value(
      [index](ints &one) { return cxo::launch<poke>({}, one, index); });
}

inline cxo::operation<values> plus(const values &start, int amount) {
  return ints::from_host(start).let_value(
      [amount](ints &all) { return cxo::launch<add>(few, all, amount) >> all.to_vector(); });
}
